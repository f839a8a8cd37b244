package param

import "time"

var timeLayouts = []string{
	time.DateOnly, time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04Z07:00", "2006-01-02 15:04Z07:00",
	"2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04",
}

// ParseTime reads a date, or a date and a time, which is in zone unless it states an offset.
// It also returns the layout that fitted, which is empty if none did.
func ParseTime(text string, zone *time.Location) (t time.Time, layout string) {
	for _, layout := range timeLayouts {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t, layout
		}
	}
	return time.Time{}, ""
}
