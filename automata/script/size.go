package script

// Limits on all the expressions of a bot together.
const (
	MaxExpressions     = 50_000
	MaxExpressionBytes = 1 << 20
)

// Size counts expressions, sound or broken, and the bytes of the sound ones.
type Size struct{ count, bytes int }

// Add counts what ParseTemplate gave.
func (s *Size) Add(parts []Part, problems []Problem) {
	s.count += len(problems)
	for _, part := range parts {
		if part.Expr != nil {
			s.count, s.bytes = s.count+1, s.bytes+len(part.Expr.Source)
		}
	}
}

// TooLarge reports whether either limit is passed.
func (s *Size) TooLarge() bool { return s.count > MaxExpressions || s.bytes > MaxExpressionBytes }
