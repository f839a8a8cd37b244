package study

// Chosen returns a trial's line of the table, or outsider if its policy is a program. A
// plan can then ask either alike what it reads.
func (ps Policies[F]) Chosen(c Choice, outsider F) F {
	if c.Program != nil {
		return outsider
	}
	return ps.Named(c.Builtin)
}
