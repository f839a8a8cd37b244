package rightsize

func static(v view) (decision, error) { return decision{size: v.current}, nil }
