package gateway

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"chatomata/automata"
	"chatomata/internal/gateway/attempt"
	"chatomata/internal/gateway/presence"
	"chatomata/internal/gateway/records"
	"chatomata/internal/gateway/usage"
	"chatomata/widgets"
)

// maxLogLines and maxLogLine bound what one task adds to its record.
const (
	maxLogLines = 100
	maxLogLine  = 2000
)

// effect is the occasion on which a widget runs.
type effect struct {
	id      string
	now     time.Time
	user    automata.User
	preview *presence.Preview
}

// runWidget runs a task if the budgets allow. Thousands of turns wait inside it,
// so what comes before and after has frames of its own.
func (c *conversation) runWidget(ctx context.Context, task *automata.Task, e *effect) (result any, _ *records.Task, _ error) {
	ctx, cancel := context.WithTimeout(ctx, c.g.config.Timings.Task)
	defer cancel()
	watch := &observer{preview: e.preview, cost: records.Task{Key: task.Key, Widget: task.Widget}}
	began := time.Now()
	tab, err := c.openTab(task)
	if err == nil {
		call := c.callOf(task, e, watch)
		err = attempt.Do(func() (err error) {
			result, err = c.version.Widgets.Run(ctx, task.Widget, *call)
			return err
		})
	}
	cost := watch.total()
	tab.close(usage.Of(task.Widget, cost.Usage))
	cost.Took = time.Since(began)
	c.reportTask(cost, err)
	return result, cost, err
}

func (c *conversation) callOf(task *automata.Task, e *effect, watch *observer) *widgets.Call {
	return &widgets.Call{
		Config: task.Config, Bot: c.claim.Key.Bot, Person: c.person, User: e.user,
		Key: digest(32, e.id, task.Key), Now: e.now, Seed: seedOf(e.id, task.Key),
		Media: c.media(), Observer: watch,
	}
}

// reportTask tells the metrics, the log and the record how a task ended.
func (c *conversation) reportTask(cost *records.Task, err error) {
	c.g.config.Metrics.Task(c.claim.Key.Bot, cost.Widget, cost.Took, cost.Usage, err)
	if p, ok := errors.AsType[*attempt.Panic](err); ok {
		c.log().Error("a widget panicked", "widget", cost.Widget, "stack", p.Stack)
	}
	if explained, ok := errors.AsType[*automata.Explained](err); ok {
		cost.Error, cost.Phrase, cost.Pairs = err.Error(), explained.Phrase, explained.Pairs
	}
}

// observer is the widgets.Observer of one task.
type observer struct {
	preview *presence.Preview
	mu      sync.Mutex
	cost    records.Task
}

func (o *observer) total() *records.Task {
	o.mu.Lock()
	defer o.mu.Unlock()
	return new(o.cost)
}

func (o *observer) WantsPreview() bool { return o.preview != nil }

func (o *observer) Preview(text string) {
	if o.preview != nil {
		o.preview.Show(text)
	}
}

func (o *observer) Spent(usage widgets.Usage) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.cost.Usage = append(o.cost.Usage, usage)
}

func (o *observer) Log(line string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.cost.Log) < maxLogLines {
		o.cost.Log = append(o.cost.Log, strings.ToValidUTF8(line[:min(len(line), maxLogLine)], ""))
	}
}
