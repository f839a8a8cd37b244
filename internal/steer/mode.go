package steer

import "time"

// Mode is what a controller has been asked to do.
type Mode string

// The modes. A controller that is paused or stopped releases the jobs that it deferred.
const (
	Running Mode = "running"
	Paused  Mode = "paused"
	Stopped Mode = "stopped"
)

// Ask is a request for a mode.
type Ask struct {
	Mode Mode      `json:"mode"`
	At   time.Time `json:"at"`
}

func (c *Controller) asked() (Ask, error) {
	ask := Ask{Mode: Running}
	return ask, read(c.path(modeFile), &ask)
}

// Mode returns the mode that was last asked for.
func (c *Controller) Mode() (Mode, error) {
	ask, err := c.asked()
	return ask.Mode, err
}

// SetMode records a mode, which the next cycle follows.
func (c *Controller) SetMode(mode Mode) error { return c.write(c.path(modeFile), Ask{mode, c.now()}) }

// Grant records a request that came as a signal, unless a later one is recorded. Only
// `starter steer run` begins a stopped controller again.
func (c *Controller) Grant(ask Ask) error {
	if ask.Mode == "" {
		return nil
	}
	last, err := c.asked()
	if err != nil || last.Mode == Stopped || last.At.After(ask.At) {
		return err
	}
	return c.write(c.path(modeFile), ask)
}
