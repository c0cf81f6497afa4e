package redis

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"runtime"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"chatomata/internal/store"
)

const (
	// partitions, and how names hash to them, are part of the stored format.
	partitions = 32
	// maxBatch is the most calls in one round trip.
	maxBatch     = 256
	batchTimeout = 10 * time.Second
)

func partitionOf(name string) int { return int(crc32.ChecksumIEEE([]byte(name)) % partitions) }

func prefixOf(partition int) string { return fmt.Sprintf("chatomata:{%d}:", partition) }

// call is one run of a script.
type call struct {
	ctx    context.Context
	script *script
	args   []any // the whole command
	done   chan struct{}
	reply  reply
	err    error
}

// resent reports whether a finished call had to be sent again, with its script's source.
func (c *call) resent() bool { return c.args[0] == "eval" }

// start queues a script on its partition's lane. A lane sends all that has
// gathered during its last round trip as one pipeline, so a lone call waits for
// nothing and a crowd shares its system calls.
func (s *Store) start(ctx context.Context, script *script, partition int, args ...any) *call {
	// The prefix is declared as a key but never exists. Redis Cluster therefore
	// puts the script off while its slot is moving, and never runs it on half the keys.
	prefix := s.prefixes[partition]
	command := append(make([]any, 0, 5+len(args)), "evalsha", script.hash, 2, prefix, prefix+"due-bots")
	c := &call{ctx: ctx, script: script, args: append(command, args...), done: make(chan struct{})}
	select {
	case s.lanes[partition%len(s.lanes)] <- c:
	case <-ctx.Done():
	case <-s.life.Done():
	}
	return c
}

func (s *Store) wait(c *call) (reply, error) {
	select {
	case <-c.done:
	case <-c.ctx.Done():
	case <-s.life.Done():
	}
	select {
	case <-c.done: // an answer wins over an ending
		if c.err == nil || s.life.Err() == nil {
			return c.reply, c.err
		}
	default:
	}
	if s.life.Err() != nil {
		return nil, store.ErrClosed
	}
	return nil, c.ctx.Err()
}

func (s *Store) run(ctx context.Context, script *script, partition int, args ...any) (reply, error) {
	return s.wait(s.start(ctx, script, partition, args...))
}

// waitAll returns a reply for each call, nil where it failed, and the first error.
func (s *Store) waitAll(calls []*call) (replies []reply, first error) {
	for _, c := range calls {
		r, err := s.wait(c)
		if replies = append(replies, r); first == nil {
			first = err
		}
	}
	return replies, first
}

// everywhere runs a script in every partition.
func (s *Store) everywhere(ctx context.Context, script *script, args ...any) ([]reply, error) {
	calls := make([]*call, partitions)
	for partition := range calls {
		calls[partition] = s.start(ctx, script, partition, args...)
	}
	return s.waitAll(calls)
}

func (s *Store) serveLane(lane <-chan *call) {
	for {
		select {
		case c := <-lane:
			runtime.Gosched() // lets calls that are about to arrive share the trip
			batch := []*call{c}
			for len(lane) > 0 && len(batch) < maxBatch {
				batch = append(batch, <-lane)
			}
			// Redis forgets scripts when it restarts; EVAL teaches it one again.
			s.send(s.send(batch))
		case <-s.life.Done():
			return
		}
	}
}

// send finishes the calls, but for those whose script Redis lacks, which it
// returns with the source in place of the hash.
func (s *Store) send(batch []*call) (again []*call) {
	if len(batch) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(s.life, batchTimeout)
	defer cancel()
	pipe := s.client.Pipeline()
	commands := make([]*goredis.Cmd, len(batch))
	for i, c := range batch {
		if c.ctx.Err() == nil {
			commands[i] = pipe.Do(ctx, c.args...)
		}
	}
	_, failure := pipe.Exec(ctx)
	if _, refused := errors.AsType[goredis.Error](failure); s.cluster != nil && failure != nil && !refused {
		// A dead master redirects nobody, and the library would look for its successor only once a minute.
		s.cluster.ReloadState(ctx)
	}
	for i, c := range batch {
		if commands[i] == nil {
			continue
		}
		result, err := commands[i].Result()
		if result == nil && err == nil {
			err = failure
		}
		switch {
		case err == nil:
			c.reply, _ = result.([]any)
		case goredis.HasErrorPrefix(err, "NOSCRIPT") && !c.resent():
			c.args[0], c.args[1] = "eval", c.script.source
			again = append(again, c)
			continue
		case goredis.HasErrorPrefix(err, "STALE"):
			c.err = store.ErrStale
		default:
			c.err = fmt.Errorf("redis store: %w", err)
		}
		close(c.done)
	}
	return again
}
