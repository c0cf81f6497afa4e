package llm

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sashabaranov/go-openai"

	"chatomata/widgets/provider"
	fake "chatomata/widgets/provider/providertest"
)

func stream(h *habits, model string, finish openai.FinishReason, pieces ...string) (previews []string, final string) {
	feed := h.previewer(func(text string) { previews = append(previews, text) })
	for _, piece := range pieces {
		feed(provider.Piece{Model: model, Text: piece})
	}
	return previews, h.withoutReasoning(&provider.ChatAnswer{Piece: provider.Piece{Model: model, Text: strings.Join(pieces, "")}, Finish: finish})
}

func TestReasoningIsHiddenWhereverTheStreamSplits(t *testing.T) {
	for _, c := range []struct{ model, text, want string }{
		{"gpt-4o", "<think>secret</think>\n\nHi 你好", "Hi 你好"},
		{"gpt-4o", "\n<thinking>a <b> secret</thinking>Hi", "Hi"},
		{"gpt-4o", "Hi <think>secret</think>there", "Hi there"},
		{"gpt-4o", "Hi\n<think>secret", "Hi"},
		{"gpt-4o", "<think>secret", ""},
		{"deepseek-r1-distill-llama", "secret\n</think>\nHi", "Hi"},
		{"never-heard-of", "secret\n</think>\nHi", "Hi"},
		{"gpt-4o", "1 < 2 <th> <<thin", "1 < 2 <th> <<thin"},
		{"gpt-4o", "Use `<think>` and `</think>`.", "Use `<think>` and `</think>`."},
		{"gpt-4o", "The <think> tag is special.", "The <think> tag is special."},
	} {
		for i := range len(c.text) {
			for j := i; j < len(c.text); j++ {
				previews, final := stream(&habits{}, c.model, "stop", c.text[:i], c.text[i:j], c.text[j:])
				leaks := slices.ContainsFunc(previews, func(p string) bool { return !strings.HasPrefix(c.want, strings.TrimRight(p, " \n")) })
				if final != c.want || leaks || (c.want != "") != (len(previews) > 0) {
					t.Fatalf("%q split at %d and %d: previews %q, then %q", c.text, i, j, previews, final)
				}
			}
		}
	}
}

func TestAnUnknownModelIsPreviewedOnceItsHabitIsKnown(t *testing.T) {
	var h habits
	for _, want := range []string{"[]", "[a ab]"} {
		if previews, _ := stream(&h, "mine", "stop", "a", "b"); fmt.Sprint(previews) != want {
			t.Errorf("previews %q, want %s", previews, want)
		}
	}
	stream(&h, "thinker", "stop", "secret</think>a")
	if previews, final := stream(&h, "thinker", "length", "secret, cut short"); len(previews) > 0 || final != "" {
		t.Errorf("previews %q, then %q", previews, final)
	}
}

func TestStreamingThroughTheWidget(t *testing.T) {
	server, host := fake.New(t), &fake.Host{Streaming: true}
	server.Script(fake.Chat, fake.Reply{Reasoning: "secret", Chunks: []string{"<th", "ink>secret</thi", "nk>\n", "One", " two"}})
	result, err := New(NewClient(server.Router(), Options{})).Run(t.Context(), host.Call(t, `{"user_prompt": "hi"}`))
	if err != nil || result != "One two" || !slices.Equal(host.Previews, []string{"One", "One two"}) || host.Usage[0].OutputTokens != 8 {
		t.Fatalf("got %q, %v; previews %q, usage %v", result, err, host.Previews, host.Usage)
	}
}

// BenchmarkPreviews shows that a piece costs the same however long the answer is.
func BenchmarkPreviews(b *testing.B) {
	for _, pieces := range []int{1_000, 100_000} {
		b.Run(fmt.Sprint(pieces), func(b *testing.B) {
			for b.Loop() {
				feed := new(habits).previewer(func(string) {})
				for range pieces {
					feed(provider.Piece{Model: "gpt-4o", Text: " a<b"})
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*pieces), "ns/piece")
		})
	}
}
