package gateway

import (
	"context"
	"strings"
	"sync"

	"chatomata/automata"
	"chatomata/automata/value"
	"chatomata/internal/gateway/attempt"
	"chatomata/internal/gateway/presence"
	"chatomata/internal/gateway/records"
)

const taskPrefix = "task:"

// journalledTask is a finished task. Input is a digest of the task, because the
// bot may have been replaced between two tries.
type journalledTask struct {
	versioned
	Input  string       `json:"input"`
	Result value.Exact  `json:"result"`
	Cost   records.Task `json:"cost"`
}

type journalledPreviews struct {
	versioned
	IDs []string `json:"ids"`
}

// begunBefore reports whether an earlier try of this turn left work to build on.
func (t *turn) begunBefore() bool {
	for name := range t.claim.Journal {
		if strings.HasPrefix(name, taskPrefix) {
			return true
		}
	}
	return false
}

// runner is the automata.Runner of one turn.
type runner struct {
	*turn
	savePlan func() error

	// mu guards preview, and the turn's tasks.
	mu      sync.Mutex
	preview *presence.Preview
}

func (t *turn) newRunner() *runner {
	return &runner{turn: t, savePlan: sync.OnceValue(func() error {
		if t.recoverable {
			return nil
		}
		return t.journal("plan", &t.plan)
	})}
}

// Run implements automata.Runner.
func (r *runner) Run(ctx context.Context, task automata.Task) (any, error) {
	if result, done := r.reuse(&task); done {
		return result, nil
	}
	if err := r.savePlan(); err != nil {
		return nil, err
	}
	var preview *presence.Preview
	if task.Stream {
		preview = r.startPreview()
	}
	result, cost, err := r.runWidget(ctx, &task, &effect{r.ID, r.Now, r.seat.User, preview})
	r.account(cost)
	if err != nil || task.Last {
		return result, err
	}
	return result, r.keep(&task, result, cost)
}

// keep journals a result, so that a later try need not run the task again.
func (r *runner) keep(task *automata.Task, result any, cost *records.Task) error {
	return attempt.Do(func() error {
		return r.journal(taskPrefix+task.Key, &journalledTask{Input: inputOf(task), Result: value.Exact{Value: result}, Cost: *cost})
	})
}

// reuse returns the result that an earlier try journalled for this very task.
func (r *runner) reuse(task *automata.Task) (result any, found bool) {
	var done journalledTask
	if !r.recall(taskPrefix+task.Key, &done) || done.Input != inputOf(task) {
		return nil, false
	}
	r.account(&done.Cost)
	return done.Result.Value, true
}

func inputOf(task *automata.Task) string {
	return digest(keyLength, task.Widget, string(value.JSON(task.Config)))
}

func (r *runner) account(cost *records.Task) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tasks = append(r.tasks, *cost)
}

func (r *runner) startPreview() *presence.Preview {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.preview == nil {
		r.preview = r.ch.Preview(r.ctx, presence.Draft{
			Address: r.seat.Address, ReplyTo: r.head.MessageID, IDs: r.previews,
			Phrases: r.book(),
			From:    r.began.Add(r.g.config.Timings.Presence),
			Key:     func(n int) string { return partKey(r.ID, "preview", n) },
			Confirm: r.confirm,
			Save:    func(ids []string) { _ = r.journal("previews", &journalledPreviews{IDs: ids}) },
		})
	}
	return r.preview
}

func (r *runner) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.preview != nil {
		r.previews = r.preview.Stop()
	}
}
