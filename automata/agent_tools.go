package automata

import (
	"cmp"
	"regexp"
	"strconv"

	"chatomata/automata/value"
)

func (r *run) offeredTools(t *task, a *agentRun) (offered []any, names []string, err error) {
	offered = []any{}
	for _, tool := range t.tools {
		holds, err := r.scope().holds(tool.task.condition)
		if err != nil {
			return nil, nil, err
		}
		for name, found := range a.Discovered.All() {
			if holds && a.owner(name) == tool.name {
				offered, names = append(offered, found.(*value.Object).Without("toolbox").With("name", name)), append(names, name)
			}
		}
		if !holds || tool.task.isToolbox() {
			continue
		}
		signature, err := r.scope().object(tool.signature)
		if err != nil {
			return nil, nil, err
		}
		parameters := definition{value.NewObject("type", "object", "properties", overlaid(tool.defaults, signature.Object("properties")))}
		description := cmp.Or(signature.Text("description"), tool.task.binding.ToolDescription)
		offered = append(offered, value.NewObject("name", tool.name, "description", description, "parameters", parameters.schema()))
		names = append(names, tool.name)
	}
	return offered, names, nil
}

func (r *run) callTool(f *frame) error {
	tool, a := f.tool(), f.agent()
	if tool.approval != nil && !a.Approved {
		return r.askApproval(tool.approval, value.NewObject("data", a.arguments()))
	}
	name, arguments := a.nextCall().Text("name"), a.arguments()
	r.trace(TraceStep{Kind: "tool", Name: name, Result: &value.Exact{Value: arguments}})
	if tool.task.isToolbox() {
		arguments = value.NewObject("tool", a.Discovered.Object.Object(name).Get("name"), "arguments", arguments.Clone())
	}
	return r.launch(f, tool.task, arguments)
}

func (t *task) isToolbox() bool { return t.spec.AsTool && t.binding.Toolbox }

var notInToolName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// openToolboxes asks each toolbox, such as an MCP server, what it holds.
func (r *run) openToolboxes(t *task) (*value.Object, error) {
	discovered := value.NewObject()
	for _, tool := range t.tools {
		if !tool.task.isToolbox() {
			continue
		}
		config, err := r.configure(tool.task, value.NewObject("list_tools", true))
		if err != nil {
			return nil, err
		}
		listed, err := r.call(tool.task, &Task{Widget: tool.task.binding.Widget, Config: overlaid(tool.task.binding.Defaults, config)})
		if err != nil {
			return nil, err
		}
		for _, item := range asList(listed) {
			found, _ := item.(*value.Object)
			name := notInToolName.ReplaceAllString(found.Text("name"), "_")
			stem := name[:min(len(name), 56)]
			for n := 2; !toolName.MatchString(name) || discovered.Has(name) || t.tool(name) != nil; n++ {
				name = stem + "_" + strconv.Itoa(n)
			}
			discovered.Set(name, found.With("toolbox", tool.name))
		}
	}
	return discovered, nil
}
