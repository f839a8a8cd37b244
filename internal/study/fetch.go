package study

import "context"

// Fetch returns what a Ref stands for, outside any stage. A stage's own error is a Failure.
func (r Ref[T]) Fetch(ctx context.Context, s *Session) (T, error) {
	output, err := s.Output(ctx, r.node)
	typed, _ := output.(T)
	return typed, err
}

// Stored reports whether a session's store has what a Ref stands for.
func (r Ref[T]) Stored(s *Session) bool { return r.Given() && s.Store.Has(r.node.Key) }

// Notef tells the user of an assumption or a warning, outside any stage.
func (s *Session) Notef(format string, args ...any) { (&Env{session: s}).Note(format, args...) }
