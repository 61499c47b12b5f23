// Package intercept lets mrstream's own commands stand between streaming.Run and the
// engine, to see its whole summary or to do something else with the compiled job.
package intercept

import (
	"context"

	"github.com/mrstream/mrstream/internal/schedule"
)

// An Engine is called in place of [schedule.Run]. An error of its own is a
// streaming.SetupError unless the summary says Started.
type Engine func(context.Context, schedule.Job, schedule.Env) (schedule.Summary, error)

// A Slot is embedded in streaming.Options. It exports nothing, so it is no part of the public API.
type Slot struct{ engine Engine }

func (s *Slot) slot() *Slot { return s }

type holder interface{ slot() *Slot }

// Set gives a *streaming.Options its engine.
func Set(options holder, engine Engine) { options.slot().engine = engine }

// EngineOf returns the engine of a *streaming.Options, which is [schedule.Run] unless one was set.
func EngineOf(options holder) Engine {
	if engine := options.slot().engine; engine != nil {
		return engine
	}
	return schedule.Run
}
