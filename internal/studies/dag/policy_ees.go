package dag

// ees is our reading of Huang and others (2012): traditional's placement, with
// its slack spent on lower frequency levels.
func ees(p *problem, k knobs) *network { return traditional(p, k).slowed(false) }
