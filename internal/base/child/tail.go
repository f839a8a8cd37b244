package child

import (
	"path/filepath"
	"strings"
)

// Tail keeps the last Limit bytes that a program wrote. Read it once the program has ended.
type Tail struct {
	Limit int

	data []byte
	cut  bool
}

func (t *Tail) Write(data []byte) (int, error) {
	if t.data = append(t.data, data...); len(t.data) > t.Limit {
		t.data, t.cut = t.data[len(t.data)-t.Limit:], true
	}
	return len(data), nil
}

// String returns the whole lines, as valid UTF-8 with "\n" between them.
func (t *Tail) String() string {
	text := strings.ReplaceAll(string(t.data), "\r\n", "\n")
	if _, rest, found := strings.Cut(text, "\n"); t.cut && found && rest != "" {
		text = rest
	}
	return strings.TrimSpace(strings.ToValidUTF8(text, ""))
}

// WithoutFolder makes the paths in a program's message relative to its temporary
// folder, since a message must be the same in every run.
func WithoutFolder(message, folder string) string {
	resolved, err := filepath.EvalSymlinks(folder) // on macOS, /var is /private/var
	if err != nil {
		resolved = folder
	}
	const separator = string(filepath.Separator)
	return strings.NewReplacer(resolved+separator, "", folder+separator, "", resolved, ".", folder, ".").Replace(message)
}
