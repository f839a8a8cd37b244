// Package datasets reads users' files as they really are, generates seeded
// data, and holds the built-in samples.
//
// A study puts sources among its inputs: [SolarSource], [SiteSolarSource],
// [LoadSource], [CarbonSource], [PriceSource], [ManySource] and [TaskSource].
// Each is plain data that can join a stage's key, and has these methods:
//
//	Load(ctx, seed, note) (T, error)  reads or generates the value
//	Seeded() bool                     whether the seed matters
//	Version() int                     changes when the same bytes would read differently
//
// note, which may be nil, receives each assumption and repair as one sentence
// that names the file. A loaded value may be shared: never write to it.
//
// Other tables go through [ReadTable], job logs through [ReadJobLog], and other
// text through [ReadText]. Formats are told from content, never from a name.
package datasets
