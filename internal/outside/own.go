package outside

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/wattflow/wattflow/internal/study"
)

// maxOwn keeps a program from naming a number after each task or step.
const maxOwn = 32

var ownName = regexp.MustCompile(`^[A-Za-z0-9_]{1,60}$`)

// takeOwn notes the numbers under an answer's key "own", and returns the answer without that key.
func (c *conversation) takeOwn(line []byte) ([]byte, error) {
	var fields map[string]json.RawMessage
	if !bytes.Contains(line, []byte(`"own"`)) || json.Unmarshal(line, &fields) != nil || fields["own"] == nil {
		return line, nil // decodeAnswer says if it is no answer at all
	}
	var numbers map[string]json.RawMessage
	if json.Unmarshal(fields["own"], &numbers) != nil {
		return nil, errors.New(`"own" must be an object of numbers, such as {"replans": 3}`)
	}
	for _, name := range slices.Sorted(maps.Keys(numbers)) {
		if _, known := c.own[name]; !known && !ownName.MatchString(name) {
			return nil, fmt.Errorf(`%.80q in "own" is not a name of 1 to 60 ASCII letters, digits and underscores`, name)
		}
		value := math.NaN() // which null leaves as it is
		if json.Unmarshal(numbers[name], &value) != nil {
			return nil, fmt.Errorf(`%q in "own" is %.80s, and must be a finite number or null`, name, numbers[name])
		}
		if c.own[name] = value; len(c.own) > maxOwn {
			return nil, fmt.Errorf(`%q in "own" is one name too many: a trial may report %d`, name, maxOwn)
		}
	}
	delete(fields, "own")
	return json.Marshal(fields)
}

func (c *conversation) Own() study.Reported { return c.own }
