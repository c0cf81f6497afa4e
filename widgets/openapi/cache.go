package openapi

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"chatomata/widgets"
)

const (
	cacheLife = 10 * time.Minute
	// cacheBytes bounds the text of the documents kept, each counted as at least minCacheCost.
	cacheBytes   = 32 << 20
	minCacheCost = 64 << 10
)

// cache keeps parsed documents. They are fetched without credentials, so bots can share them.
type cache struct {
	loading singleflight.Group
	mutex   sync.Mutex
	// entries are oldest first.
	entries []cached
	bytes   int
}

type cached struct {
	key      string
	document *document
	cost     int
	expires  time.Time
}

// get returns the document for a URL or a text, calling read if it must.
func (c *cache) get(ctx context.Context, source string, read func(context.Context) (string, error)) (*document, error) {
	digest := sha256.Sum256([]byte(source))
	key := fmt.Sprint(digest, widgets.IsTenant(ctx)) // the operator's bots reach hosts that others may not
	loaded := c.loading.DoChan(key, func() (any, error) {
		if d := c.find(key); d != nil {
			return d, nil
		}
		// Others may be waiting for it, so it outlives this caller.
		text, err := read(context.WithoutCancel(ctx))
		if err != nil {
			return nil, err
		}
		d, err := parseDocument(text)
		if err == nil {
			c.add(cached{key, d, max(len(text), minCacheCost), time.Now().Add(cacheLife)})
		}
		return d, err
	})
	select {
	case result := <-loaded:
		d, _ := result.Val.(*document)
		return d, result.Err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (c *cache) find(key string) *document {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.trim()
	if i := slices.IndexFunc(c.entries, func(entry cached) bool { return entry.key == key }); i >= 0 {
		return c.entries[i].document
	}
	return nil
}

func (c *cache) add(entry cached) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.entries, c.bytes = append(c.entries, entry), c.bytes+entry.cost
	c.trim()
}

func (c *cache) trim() {
	for len(c.entries) > 0 && (c.bytes > cacheBytes || time.Now().After(c.entries[0].expires)) {
		c.bytes -= c.entries[0].cost
		c.entries = slices.Delete(c.entries, 0, 1)
	}
}
