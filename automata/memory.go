package automata

import (
	"cmp"
	"slices"
	"strings"

	"chatomata/automata/value"
)

// utterance is one message of automatic history.
type utterance struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

func historyKey(f *frame, t *task) string { return f.Node + "#" + t.position }

// withMemory rewrites every form of memory as a list of {role, content}, and
// reports whether the history is ours to keep.
func (r *run) withMemory(f *frame, t *task, config *value.Object) (_ *value.Object, automatic bool) {
	written, isList := config.Get("memory").([]any)
	automatic = config.Get("memory") == "auto" || !isList && config.Text("need_memory") == "true"
	history := utterancesOf(written)
	if automatic {
		history = r.History[historyKey(f, t)]
	}
	memory := make([]any, 0, len(history)+1)
	for _, u := range history {
		memory = append(memory, value.NewObject("role", u.Role, "content", u.Content))
	}
	if quote := r.Heard.Quote; quote != "" && t.shown && !endsWithQuote(history, quote) {
		memory = append(memory, value.NewObject("role", "user", "content", "My next message is a reply to this earlier one:\n"+quote))
	}
	return config.Without("need_memory", "chat_history").With("memory", memory), automatic
}

func endsWithQuote(history []utterance, quote string) bool {
	return len(history) > 0 && strings.Contains(history[len(history)-1].Content, quote)
}

// utterancesOf reads both spellings of a message, and drops authors' slips.
func utterancesOf(written []any) []utterance {
	history := slices.Grow([]utterance(nil), len(written))
	add := func(role string, content any) {
		if text := value.Text(content); text != "" && (role == "user" || role == "assistant" || role == "system") {
			history = append(history, utterance{role, text})
		}
	}
	for _, item := range written {
		entry, _ := item.(*value.Object)
		if entry.Has("role") {
			add(entry.Text("role"), entry.Get("content"))
			continue
		}
		for role, content := range entry.All() {
			add(role, content)
		}
	}
	return history
}

func (r *run) remember(f *frame, t *task, config *value.Object, result any) {
	key := historyKey(f, t)
	history := appended(r.History[key], utterancesOf([]any{
		value.NewObject("user", cmp.Or(config.Text("user_prompt"), config.Text("content"), config.Text("input")), "assistant", result),
	})...)
	r.setHistory(key, history[max(0, len(history)-maxAutoMemory):])
}

func (r *run) setHistory(key string, history []utterance) {
	if r.History == nil {
		r.History = map[string][]utterance{}
	}
	r.History[key] = history
}
