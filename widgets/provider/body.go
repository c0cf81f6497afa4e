package provider

import (
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/sashabaranov/go-openai"
)

// chatBody is the JSON of a chat request, which is sent in place of the library's.
// That omits a temperature of 0, and encodes each message twice.
func chatBody(request *ChatRequest, dialect *dialect) ([]byte, error) {
	body := dialect.fields(request)
	body["model"], body["messages"], body["stream"] = request.Model, wireMessages(request.Messages), dialect.streams(request)
	if len(request.Tools) > 0 {
		body["tools"] = request.Tools
	}
	if effort := dialect.effort(request); effort != "" {
		body["reasoning_effort"] = effort
	}
	if request.ToolChoice != nil {
		body["tool_choice"] = request.ToolChoice
	}
	if request.Format != nil {
		body["response_format"] = request.Format
	}
	return jsonv1.Marshal(body)
}

// textMessage is a message of text alone, as nearly all are.
type textMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

func wireMessages(messages []openai.ChatCompletionMessage) []any {
	all, texts := make([]any, len(messages)), make([]textMessage, len(messages))
	for i := range messages {
		m := &messages[i]
		onlyText := m.Content != "" && m.MultiContent == nil && m.ToolCalls == nil && m.FunctionCall == nil &&
			m.ToolCallID+m.Name+m.Refusal+m.ReasoningContent == ""
		if all[i] = m; onlyText {
			texts[i] = textMessage{m.Role, m.Content}
			all[i] = &texts[i]
		}
	}
	return all
}
