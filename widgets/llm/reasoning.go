package llm

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/sashabaranov/go-openai"

	"chatomata/widgets/provider"
)

var (
	openingTags = []string{"<think>", "<thinking>"}
	closingTags = []string{"</think>", "</thinking>"}
)

// thoughtFilter takes the reasoning out of a text that arrives in pieces, in time
// proportional to the text's length.
type thoughtFilter struct {
	visible strings.Builder
	// held is the end of the input, while it may yet become a tag.
	held string
	// thought is the open block, with its tag; empty outside one.
	thought strings.Builder
	// tagged says that a block was opened; lone, that one was closed without being opened.
	tagged, lone bool
}

func (f *thoughtFilter) write(piece string) {
	text := f.held + piece
	f.held = ""
	for text != "" {
		plain := strings.IndexByte(text, '<')
		if plain < 0 {
			plain = len(text)
		}
		if plain > 0 {
			f.keep(text[:plain])
			text = text[plain:]
			continue
		}
		opening, mayOpen := tagAt(text, openingTags)
		closing, mayClose := tagAt(text, closingTags)
		thinking := f.thought.Len() > 0
		switch {
		case !thinking && strings.HasSuffix(f.visible.String(), "`"), !mayOpen && !mayClose:
			// A tag in a code span is being talked about.
			f.keep("<")
			text = text[1:]
		case opening != "":
			f.tagged = true
			f.thought.WriteString(opening)
			text = text[len(opening):]
		case closing != "":
			if !f.tagged && !f.lone {
				f.lone = true
				f.visible.Reset()
			}
			f.thought.Reset()
			text = text[len(closing):]
		default:
			f.held = text
			return
		}
	}
}

// tagAt returns the tag that text starts with, and whether it does or yet may.
func tagAt(text string, tags []string) (found string, possible bool) {
	for _, tag := range tags {
		if strings.HasPrefix(text, tag) {
			return tag, true
		}
		possible = possible || strings.HasPrefix(tag, text)
	}
	return "", possible
}

func (f *thoughtFilter) keep(text string) {
	switch {
	case f.thought.Len() > 0:
		f.thought.WriteString(text)
	case f.visible.Len() == 0:
		f.visible.WriteString(strings.TrimLeftFunc(text, unicode.IsSpace))
	default:
		f.visible.WriteString(text)
	}
}

// end returns the visible text. In an answer that the model finished, a tag that
// stands within a line and is never closed was only a word.
func (f *thoughtFilter) end(finished bool) string {
	f.keep(f.held)
	text := f.visible.String()
	if finished && text != "" && !strings.HasSuffix(text, "\n") {
		text += f.thought.String()
	}
	return strings.TrimRightFunc(text, unicode.IsSpace)
}

// habit is how a model begins its answers. Some chat templates put <think> in the
// prompt, so that the answer starts inside the reasoning with nothing to show it
// but the closing tag. Previews of such a model must wait for that tag.
type habit int

const (
	unknown habit = iota
	startsWithAnswer
	startsInThought
)

var (
	thinkingNames = regexp.MustCompile(`(?i)\br1\b|qwq|think|reason|nemotron`)
	plainNames    = regexp.MustCompile(`(?i)^o\d|gpt|claude|gemini|gemma|llama|mistral|smollm2|qwen2|deepseek-chat`)
)

// maxHabits bounds what is remembered, since some servers echo any name.
const maxHabits = 1024

// habits holds how each model began its last whole answer.
type habits struct {
	mu   sync.Mutex
	seen map[string]habit
}

func (h *habits) of(model string) habit {
	h.mu.Lock()
	seen := h.seen[model]
	h.mu.Unlock()
	switch {
	case seen != unknown:
		return seen
	case thinkingNames.MatchString(model):
		return startsInThought
	case plainNames.MatchString(model):
		return startsWithAnswer
	}
	return unknown
}

func (h *habits) learn(model string, observed habit) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.seen == nil || len(h.seen) >= maxHabits {
		h.seen = map[string]habit{}
	}
	h.seen[model] = observed
}

// previewer returns what turns one stream's pieces into previews.
func (h *habits) previewer(preview func(string)) func(provider.Piece) {
	var filter thoughtFilter
	started, safe, shown := false, false, ""
	return func(piece provider.Piece) {
		if !started {
			started, safe = true, h.of(piece.Model) == startsWithAnswer
		}
		filter.write(piece.Text)
		safe = safe || piece.Reasoned || filter.tagged || filter.lone
		// Builder.String does not copy, and texts of unlike length compare at once.
		if text := filter.visible.String(); safe && text != "" && text != shown {
			shown = text
			preview(text)
		}
	}
}

// withoutReasoning returns the text that people may see, and learns from it.
func (h *habits) withoutReasoning(answer *provider.ChatAnswer) string {
	var filter thoughtFilter
	filter.write(answer.Text)
	finished := answer.Finish != openai.FinishReasonLength && answer.Finish != openai.FinishReasonContentFilter
	text := filter.end(finished)
	switch {
	case filter.lone:
		h.learn(answer.Model, startsInThought)
	case finished && text != "" && !filter.tagged && !answer.Reasoned:
		h.learn(answer.Model, startsWithAnswer)
	case !finished && !filter.tagged && !answer.Reasoned && h.of(answer.Model) == startsInThought:
		return "" // it was stopped before the closing tag
	}
	return text
}
