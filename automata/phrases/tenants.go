package phrases

// NoSharedModel is NoModel for a bot whose owner cannot set the gateway's variables.
var NoSharedModel = define("no_shared_model",
	"No model is set up for this bot, so I can't answer that.",
	"这个机器人还没有可用的模型，暂时无法回答。")
