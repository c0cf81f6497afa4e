package automata

import (
	"regexp"
	"slices"
	"strings"

	"chatomata/automata/script"
	"chatomata/automata/source"
	"chatomata/automata/value"
)

// template is a JSON value whose strings may hold {{ }}. A nil one is undefined.
type template struct {
	node *source.Node
	// constant is the value of a template with no expression in it.
	constant any
	// Otherwise a string has parts, and a list or object has items.
	parts []script.Part
	items []*template
}

// site is the part of a node in which an expression stands.
type site int

const (
	siteOther site = iota
	siteText
	siteAudio
	// siteAudioTag is the src of an <audio> inside text.
	siteAudioTag
	siteImage
	siteTransition
)

// read is a free name of an expression, with the keys read from it.
type read struct {
	path []string
	at   source.Place
	site site
	// whole says that the string is this path and nothing else.
	whole bool
	// order rises as a state evaluates its expressions.
	order int
}

var audioTagOpening = regexp.MustCompile(`(?i)<(audio|source)\b[^<>]*$`)

func (t *template) isConstant() bool { return t.parts == nil && t.items == nil }

// expression returns the one expression that the whole template is, or nil.
func (t *template) expression() *script.Expr {
	if t == nil || len(t.parts) != 1 {
		return nil
	}
	return t.parts[0].Expr
}

// path returns the plain path that the whole template is, or nil.
func (t *template) path() []string {
	if e := t.expression(); e != nil && e.IsPath {
		return e.References[0].Path
	}
	return nil
}

// mentions reports whether any expression in the template reads name.
func (t *template) mentions(name string) bool {
	return t.mentionsAny(func(other string) bool { return other == name })
}

func (t *template) mentionsAny(wanted func(name string) bool) bool {
	if t == nil {
		return false
	}
	for _, part := range t.parts {
		if part.Expr != nil && slices.ContainsFunc(part.Expr.References, func(r script.Reference) bool { return wanted(r.Path[0]) }) {
			return true
		}
	}
	return slices.ContainsFunc(t.items, func(item *template) bool { return item.mentionsAny(wanted) })
}

// optional compiles n, taking null and blank text as absent.
func (c *compiler) optional(n *source.Node) *template {
	if !n.Given() || n.Kind() == source.String && strings.TrimSpace(n.Text()) == "" {
		return nil
	}
	return c.template(n)
}

func (c *compiler) templateAt(s site, n *source.Node) *template {
	defer c.at(s)()
	return c.template(n)
}

func (c *compiler) template(n *source.Node) *template {
	if n == nil {
		return nil
	}
	t := &template{node: n}
	if n.Kind() == source.String {
		c.compileString(t)
		return t
	}
	for _, item := range n.Items() {
		t.items = append(t.items, c.template(item))
	}
	for _, member := range n.Members() {
		t.items = append(t.items, c.template(member.Value))
	}
	if t.items == nil {
		t.constant = n.Value()
	} else if !slices.ContainsFunc(t.items, func(item *template) bool { return !item.isConstant() }) {
		values := make([]any, len(t.items))
		for i, item := range t.items {
			values[i] = item.constant
		}
		t.constant, t.items = t.assemble(values), nil
	}
	return t
}

// assemble makes the template's list or object from the values of its items.
func (t *template) assemble(values []any) any {
	if t.node.Kind() == source.List {
		return values
	}
	object := value.NewObject()
	for i, member := range t.node.Members() {
		object.Set(member.Name(), values[i])
	}
	return object
}

// parseTemplate compiles each sound string once: large files repeat theirs in every state.
func (c *compiler) parseTemplate(text string) ([]script.Part, []script.Problem) {
	if parts, known := c.parsed[text]; known {
		return parts, nil
	}
	parts, problems := script.ParseTemplate(text)
	if problems == nil {
		c.parsed[text] = parts
	}
	return parts, problems
}

func (c *compiler) compileString(t *template) {
	text := t.node.Text()
	if t.constant = text; c.size.exceeded {
		return
	}
	c.noteAuthoredURLs(text)
	if !strings.Contains(text, "{{") {
		return
	}
	parts, problems := c.parseTemplate(text)
	if !c.admitExpressions(t.node, parts, problems) {
		return
	}
	for _, problem := range problems {
		c.warnf(t.node.Inside(problem.Offset), "broken expression, taken as text: %s", problem.Message)
	}
	var literal strings.Builder
	for i, part := range parts {
		if part.Expr == nil {
			literal.WriteString(part.Text)
			continue
		}
		t.parts, t.constant = parts, nil
		s := c.site
		if s == siteText && i > 0 && audioTagOpening.MatchString(parts[i-1].Text) {
			s = siteAudioTag
		}
		for _, reference := range part.Expr.References {
			if !slices.Contains(c.bound, reference.Path[0]) {
				c.unit.namesRead[reference.Path[0]] = true
				c.node.reads = append(c.node.reads, read{reference.Path, t.node.Inside(reference.Offset), s, len(parts) == 1 && part.Expr.IsPath, c.readCount})
				c.readCount++
			}
		}
	}
	if t.parts == nil {
		t.constant = literal.String()
	}
}

// condition compiles a condition, forgiving the spaces around its braces that
// would make it text, and so always true.
func (c *compiler) condition(n *source.Node) *template {
	if trimmed := strings.TrimSpace(n.Text()); trimmed != n.Text() {
		n = n.NewString(trimmed)
	}
	t := c.optional(n)
	if t != nil && t.expression() == nil && n.Kind() == source.String && !n.True() && t.constant != "" {
		c.warnf(n.Place(), "this condition is text, which is always true; put all of it inside one {{ }}")
	}
	return t
}
