package automata

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"

	"chatomata/automata/script"
	"chatomata/automata/source"
	"chatomata/automata/value"
)

// Options is what loading needs from outside.
type Options struct {
	Catalogue Catalogue
	// Library returns the name and source of the sub-automata that the file
	// named from refers to as ref. Nil means that there are none.
	Library func(from, ref string) (name string, source []byte, err error)
}

// The severities of a Diagnostic. Only an error stops a bot from starting.
const (
	SeverityError   = "error"
	SeverityWarning = "warning"
)

// Diagnostic is one finding about a file.
type Diagnostic struct {
	Position
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

// String gives "file:line:column: error|warning: message".
func (d Diagnostic) String() string {
	return d.Position.String() + ": " + d.Severity + ": " + d.Message
}

func positionOf(at source.Place) Position {
	file, line, column := at.Position()
	return Position{file, line, column}
}

// Load compiles a file. The machine is nil if any diagnostic is an error.
func Load(name string, data []byte, options Options) (*Machine, []Diagnostic) {
	c := &compiler{
		options: options,
		machine: &Machine{byPath: map[string]*node{}, catalogue: options.Catalogue, authoredURLs: map[string]bool{}, memoryLists: map[string]bool{}},
		files:   map[string]*node{},
		counts:  map[string]int{},
		digest:  sha256.New(),

		parsed:     map[string][]script.Part{},
		pathCounts: map[string]int{},
	}
	c.machine.root = c.file(name, data)
	slices.SortStableFunc(c.diagnostics, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	c.diagnostics = slices.Compact(c.diagnostics)
	if c.counts[SeverityError] > 0 {
		return nil, c.diagnostics
	}
	c.machine.fingerprint = hex.EncodeToString(c.digest.Sum(nil)[:8])
	return c.machine, c.diagnostics
}

// compiler holds the work in progress of one Load.
type compiler struct {
	options     Options
	machine     *Machine
	diagnostics []Diagnostic
	counts      map[string]int
	digest      hash.Hash
	// files holds the root of each file loaded, and loading the chain being loaded.
	files   map[string]*node
	loading []string
	// parsed holds the strings with expressions that have been compiled.
	parsed map[string][]script.Part
	// pathCounts counts the nodes that wanted a path already taken.
	pathCounts map[string]int
	// readCount is the order of the next read, and hinted counts the candidates listed for hints.
	readCount, hinted int
	size              loadSize

	reading
}

// reading is where the expressions being compiled stand.
type reading struct {
	unit *unit
	node *node
	site site
	// bound lists names that exist only here, such as payload.
	bound []string
}

// at moves the compiler to a site, and returns the function that moves it back.
func (c *compiler) at(s site, bound ...string) (restore func()) {
	outer := c.reading
	c.site, c.bound = s, slices.Concat(c.bound, bound)
	return func() { c.reading = outer }
}

// file compiles and checks one file, and returns its root, or nil.
func (c *compiler) file(name string, data []byte) *node {
	c.digest.Write(data)
	tree, findings := source.Parse(name, data)
	if tree == nil {
		c.errorf(findings[0].Place, "%s", findings[0].Message)
		return nil
	}
	if !c.admitFile(tree) {
		return nil
	}
	for _, finding := range findings {
		c.warnf(finding.Place, "%s", finding.Message)
	}
	if tree = c.expandRoot(tree); tree == nil {
		return nil
	}

	outer := c.reading
	u := &unit{byID: map[string]*node{}, namesRead: map[string]bool{}, contextKeys: map[string]bool{}}
	u.bindings = map[string]*source.Node{}
	for _, member := range c.object(tree.Get("bindings"), `"bindings"`).Members() {
		u.bindings[member.Name()] = member.Value
	}
	u.tables, _ = c.object(tree.Get("tables"), `"tables"`).Value().(*value.Object)
	c.reading, c.loading = reading{unit: u}, append(c.loading, name)
	defer func() { c.reading, c.loading = outer, c.loading[:len(c.loading)-1] }()

	if len(c.loading) == 1 {
		u.root = c.compileNode(tree, tree, nil, "")
		c.node = u.root
		c.compileProfile(tree)
	} else {
		u.root = c.compileNode(tree, tree, nil, "@"+cmp.Or(tree.Get("id").Text(), baseName(name)))
		u.root.called = true
	}
	if c.size.exceeded {
		return nil
	}
	c.resolveTargets(u)
	c.bindTasks(u)
	c.checkNames(u)
	c.checkFlow(u)
	return u.root
}

// expandRoot returns the automata that a file stands for.
func (c *compiler) expandRoot(tree *source.Node) *source.Node {
	switch {
	case tree.Kind() != source.Object:
		c.errorf(tree.Place(), "a bot file is one JSON object, not %s", tree.Kind())
	case tree.Get("states") != nil:
		return tree
	case tree.Get("type").Text() == "agent":
		return c.expandPromptAgent(tree)
	case tree.Get("blocks") != nil:
		c.errorf(tree.Place(), `this is a ShellAgent file, with "blocks" where Pro Config has "states"; convert it with "chatomata import"`)
	default:
		c.checkKeys(tree, automataKeys)
		c.errorf(tree.Place(), `the file has no "states"`)
	}
	return nil
}

func (c *compiler) errorf(at source.Place, format string, arguments ...any) {
	c.report(SeverityError, at, format, arguments)
}

func (c *compiler) warnf(at source.Place, format string, arguments ...any) {
	c.report(SeverityWarning, at, format, arguments)
}

func (c *compiler) report(severity string, at source.Place, format string, arguments []any) {
	if c.size.exceeded {
		return
	}
	c.counts[severity]++
	switch count := c.counts[severity]; {
	case count < maxDiagnostics:
		for i, argument := range arguments {
			if h, isHint := argument.(hint); isHint {
				arguments[i] = source.DidYouMean(h.name, c.candidates(h))
			}
		}
		c.diagnostics = append(c.diagnostics, Diagnostic{positionOf(at), severity, fmt.Sprintf(format, arguments...)})
	case count == maxDiagnostics:
		c.diagnostics = append(c.diagnostics, Diagnostic{positionOf(at), severity, fmt.Sprintf("too many %ss; the rest are not listed", severity)})
	}
}

// hint is a "did you mean" whose candidates are listed only if it will be shown.
type hint struct {
	name       string
	candidates func() []string
}

// candidates gives none once a huge file with many mistakes has had its share.
func (c *compiler) candidates(h hint) []string {
	if c.hinted > maxHinted {
		return nil
	}
	names := h.candidates()
	c.hinted += len(names) + 1
	return names
}
