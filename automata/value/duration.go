package value

import (
	"cmp"
	"math"
	"strings"
	"time"
)

// Duration reads a length of time with its units, such as "90s", "1h 30m", "1.5d" or "1d12h".
func Duration(text string) (time.Duration, bool) {
	text = strings.Join(strings.Fields(text), "")
	var days time.Duration
	if count, rest, found := strings.Cut(text, "d"); found {
		hours, err := time.ParseDuration(count + "h")
		if err != nil || strings.Trim(count, "0123456789.") != "" || hours > math.MaxInt64/24 {
			return 0, false
		}
		days, text = 24*hours, cmp.Or(rest, "0")
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || d > math.MaxInt64-days {
		return 0, false
	}
	return days + d, true
}
