package widgets

import (
	"strings"
	"testing"
)

func TestAMeterBoundsTheLogButNotTheCost(t *testing.T) {
	var meter Meter
	for range 150 {
		meter.Spent(Usage{InputTokens: 1})
		meter.Log(strings.Repeat("字", 1000))
	}
	usage, log := meter.Read()
	if len(usage) != 150 || len(log) != 100 || log[0] != strings.Repeat("字", 666) {
		t.Errorf("kept %d requests and %d lines, the first of %d bytes", len(usage), len(log), len(log[0]))
	}
}
