package provider

import (
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/sashabaranov/go-openai"
)

// chatBody is the JSON of a chat request, which is sent in place of the library's.
// That omits a temperature of 0, and encodes each message twice.
func chatBody(request *ChatRequest, dialect *dialect, effort string) ([]byte, error) {
	messages := make([]any, len(request.Messages))
	for i := range request.Messages {
		if message := &request.Messages[i]; message.MultiContent == nil {
			messages[i] = (*textMessage)(message)
		} else {
			messages[i] = message
		}
	}
	body := dialect.fields(request)
	body["model"], body["messages"], body["stream"] = request.Model, messages, dialect.streams(request)
	if len(request.Tools) > 0 {
		body["tools"] = request.Tools
	}
	if effort != "" {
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

// textMessage is the library's message, without its MarshalJSON.
type textMessage struct {
	Role             string                   `json:"role"`
	Content          string                   `json:"content,omitempty"`
	Refusal          string                   `json:"refusal,omitempty"`
	MultiContent     []openai.ChatMessagePart `json:"-"`
	Name             string                   `json:"name,omitempty"`
	ReasoningContent string                   `json:"reasoning_content,omitempty"`
	FunctionCall     *openai.FunctionCall     `json:"function_call,omitempty"`
	ToolCalls        []openai.ToolCall        `json:"tool_calls,omitempty"`
	ToolCallID       string                   `json:"tool_call_id,omitempty"`
}
