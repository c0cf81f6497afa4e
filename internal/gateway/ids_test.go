package gateway

import (
	"testing"
	"time"
)

func TestTurnIDsSortByTime(t *testing.T) {
	at := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for range 100 {
		later := at.Add(7 * time.Millisecond)
		if first, second := turnID(at, "b"), turnID(later, "a"); first >= second || len(first) != keyLength || first == turnID(at, "a") {
			t.Fatalf("%s was followed by %s", first, second)
		}
		at = later
	}
	if id := turnID(time.Time{}, "damaged"); len(id) != keyLength {
		t.Errorf("an event with no time has the id %s", id)
	}
}
