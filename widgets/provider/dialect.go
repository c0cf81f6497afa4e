package provider

import (
	"errors"
	"regexp"
	"sync"

	"github.com/sashabaranov/go-openai"
)

// quirk is a set of ways in which a model departs from the plain chat API.
type quirk uint

const (
	noTemperature quirk = 1 << iota
	noTopP
	noPresencePenalty
	noFrequencyPenalty
	noStreamOptions
	noStream
	noMaxTokens
	noMaxCompletionTokens
	noZeroTopP
	toolsNeedNoReasoning

	noSampling = noTemperature | noTopP | noPresencePenalty | noFrequencyPenalty
)

// optional lists the parameters that a request can do without. A complaint that
// names several costs the first: top_p goes before temperature.
var optional = []struct {
	name    string
	without quirk
}{
	{"stream_options", noStreamOptions},
	{"max_completion_tokens", noMaxCompletionTokens},
	{"max_tokens", noMaxTokens},
	{"presence_penalty", noPresencePenalty},
	{"frequency_penalty", noFrequencyPenalty},
	{"top_p", noTopP},
	{"temperature", noTemperature},
}

var (
	reasoningModels    = regexp.MustCompile(`^(o\d|gpt-[5-9])`)
	unsupportedWording = regexp.MustCompile(`(?i)unsupported|not support|unknown|unrecognized|unexpected|extra|cannot both|deprecated`)
	effortWording      = regexp.MustCompile(`reasoning_effort`)
)

// dialect is how requests to one model are worded. It starts from a guess by
// name, and learns from the server's refusals.
type dialect struct {
	// lasting quirks hold for every request. Passing ones come of one request's
	// values, and must not change what other bots send.
	lasting, passing quirk
}

func (d *dialect) has(q quirk) bool { return (d.lasting|d.passing)&q != 0 }

func (d *dialect) streams(request *ChatRequest) bool {
	return request.Stream != nil && !d.has(noStream)
}

func (d *dialect) effort(request *ChatRequest) string {
	if d.has(toolsNeedNoReasoning) && len(request.Tools) > 0 {
		return openai.ReasoningEffortNone
	}
	return ""
}

// fields gives the request's optional parameters.
func (d *dialect) fields(request *ChatRequest) map[string]any {
	fields := map[string]any{}
	for name, number := range request.Sampling {
		fields[name] = number
	}
	if fields["top_p"] == 0.0 && d.has(noZeroTopP) {
		fields["top_p"] = 1e-5 // as good as 0: only the likeliest token passes
	}
	if request.MaxTokens > 0 && d.has(noMaxTokens) {
		fields["max_completion_tokens"] = request.MaxTokens
	} else if request.MaxTokens > 0 {
		fields["max_tokens"] = request.MaxTokens
	}
	if d.streams(request) {
		fields["stream_options"] = openai.StreamOptions{IncludeUsage: true}
	}
	for _, parameter := range optional {
		if d.has(parameter.without) {
			delete(fields, parameter.name)
		}
	}
	return fields
}

// adapt changes the dialect to meet a refusal, and reports whether it could.
func (d *dialect) adapt(request *ChatRequest, err error) bool {
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		return false
	}
	if d.streams(request) && (errors.Is(err, errNotStreamed) || failure.Invalid() && failure.Param == "stream") {
		d.lasting |= noStream
		return true
	}
	toolsRefused := errors.Is(err, openai.ErrReasoningToolsRequireResponses) || failure.Invalid() && failure.Says(effortWording)
	if toolsRefused && len(request.Tools) > 0 && !d.has(toolsNeedNoReasoning) {
		d.lasting |= toolsNeedNoReasoning
		return true
	}
	if !failure.Invalid() {
		return false
	}

	sent := d.fields(request)
	for _, parameter := range optional {
		if sent[parameter.name] == nil || !failure.Says(regexp.MustCompile(parameter.name)) {
			continue
		}
		switch {
		case parameter.without == noMaxCompletionTokens && d.lasting == guess(request.Model):
			// A compatible server behind a reasoning model's name: the guess was wrong.
			d.lasting = noMaxCompletionTokens
		case failure.Says(unsupportedWording):
			d.lasting |= parameter.without
		case parameter.without == noTopP && sent["top_p"] == 0.0:
			d.lasting |= noZeroTopP
		default:
			d.passing |= parameter.without
		}
		return true
	}
	return false
}

func guess(model string) quirk {
	if reasoningModels.MatchString(model) {
		return noSampling | noMaxTokens
	}
	return 0
}

// maxDialects bounds what is remembered, since bot owners choose the names.
const maxDialects = 1024

// dialects holds what was learned of each model.
type dialects struct {
	mu      sync.Mutex
	learned map[string]quirk
}

func (d *dialects) of(model string) *dialect {
	d.mu.Lock()
	defer d.mu.Unlock()
	if quirks, ok := d.learned[model]; ok {
		return &dialect{lasting: quirks}
	}
	return &dialect{lasting: guess(model)}
}

func (d *dialects) remember(model string, dialect *dialect) {
	if dialect.lasting == guess(model) {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.learned == nil || len(d.learned) >= maxDialects {
		d.learned = map[string]quirk{}
	}
	d.learned[model] = dialect.lasting
}
