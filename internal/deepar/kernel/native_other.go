package kernel

func native() []*Set { return nil }
