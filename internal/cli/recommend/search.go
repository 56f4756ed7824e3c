package recommend

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"sort"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/cli/backtest/trace"
	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/decide"
)

const (
	// Aim is the share of the limit that a proposal may use on the tuning days.
	// One that used all of it would be over the limit on other days as often as not.
	Aim = 0.6
	// leastGain is how much cheaper an entry must be to displace an earlier, plainer one.
	leastGain = 0.005
	// bandWidth is how far the highest threshold lies below hot.
	bandWidth = 5
	// shortCooldown lets a scale-in happen at the end of every hour, and longWindow keeps the size for a load that returns within one. Both are minutes.
	shortCooldown, longWindow = 10, 60
)

// What is searched, each from cheap to safe.
var (
	// thresholdShares are shares of the highest threshold.
	thresholdShares = []float64{1, 0.95, 0.9, 0.85, 0.77, 0.68, 0.57}
	cautions        = []float64{0.5, 1, 2, 3, 5, 10, 25}
	// floorQuantiles say how much of the time minSize alone is enough.
	floorQuantiles = []float64{0.5, 0.75, 0.9, 0.95, 0.98, 0.995, 1}
)

// Trial is one entry's result on the tuning days.
type Trial struct {
	backtest.Figures

	Entry  *Entry
	Chosen bool
}

// search looks for the cheapest entry that is cool enough. A replay takes some
// milliseconds, so it bisects a few ladders of entries and does not try every mix.
type search struct {
	Advisor

	model   backtest.Model
	subject Subject
	terms   backtest.Terms
	ceiling ceiling

	trials []Trial
	// best is the index of the trial to propose.
	best int
	err  error
}

func newSearch(v Advisor, tuning Subject, terms backtest.Terms) *search {
	tuning.Forecasts = backtest.NewForecasts(tuning.Trace)
	return &search{Advisor: v, model: v.from(int(warmup.Minutes())), subject: tuning, terms: terms, ceiling: ceilingOf(tuning.Case, terms)}
}

func (s *search) run(ctx context.Context) (*Entry, error) {
	own, err := EntryOf(&s.subject.Entry)
	if err != nil {
		return nil, err
	}
	top := s.terms.HotPercent - bandWidth
	plain := own.untuned(s.subject.Entry.Product).withThreshold(s.terms, top)
	plain.MinSize = s.units(slices.Min(hourlyPeaks(s.subject.Trace.Demand))) // Less was never enough for a whole hour.
	linear := plain
	if !s.subject.Entry.Product.Constraints.GradualScaleIn {
		// A service that shrinks in small steps needs more than one chance an hour.
		linear.ScaleInAtHourEnd, linear.ScaleInCoolingMinutes = true, shortCooldown
	}
	s.try(ctx, linear)

	s.climb(ctx, ladder(cautions, func(caution float64) Entry {
		e := plain
		e.Method, e.Caution = decide.Predictive, &caution
		return e
	}))
	s.climb(ctx, slices.Insert(ladder(thresholdShares, func(share float64) Entry {
		e := linear.withThreshold(s.terms, share*top)
		e.ScaleInWindowMinutes = new(float64(longWindow))
		return e
	}), 0, linear))
	sorted := slices.DeleteFunc(slices.Clone(s.subject.Trace.Demand), func(demand float64) bool { return !trace.Known(demand) })
	slices.Sort(sorted)
	s.climb(ctx, slices.Insert(ladder(floorQuantiles, func(quantile float64) Entry {
		e := linear
		e.MinSize = max(e.MinSize, s.units(sorted[int(quantile*float64(len(sorted)-1))]))
		return e
	}), 0, linear))

	if s.err != nil {
		return nil, s.err
	}
	s.trials[s.best].Chosen = true
	return s.trials[s.best].Entry, nil
}

func ladder(steps []float64, entry func(float64) Entry) []Entry {
	entries := make([]Entry, len(steps))
	for i, step := range steps {
		entries[i] = entry(step)
	}
	return entries
}

// climb finds the first entry that is cool enough, unless that would be dearer than the best so far. The first often is.
func (s *search) climb(ctx context.Context, entries []Entry) {
	farEnough := func(i int) bool {
		t, ok := s.try(ctx, entries[i])
		return !ok || s.rank(t) == 0 || s.rank(s.trials[s.best]) == 0 && t.Cost >= s.trials[s.best].Cost
	}
	if !farEnough(0) {
		sort.Search(len(entries)-1, func(i int) bool { return farEnough(i + 1) })
	}
}

// try replays an entry, unless it has been already. It reports false once the search has failed.
func (s *search) try(ctx context.Context, candidate Entry) (Trial, bool) {
	if s.err = cmp.Or(s.err, ctx.Err()); s.err != nil {
		return Trial{}, false
	}
	e := s.ceiling.with(candidate, s.terms)
	if i := slices.IndexFunc(s.trials, func(t Trial) bool { return reflect.DeepEqual(t.Entry, e) }); i >= 0 {
		return s.trials[i], true
	}
	var run *backtest.Run
	if run, s.err = s.play(s.model, s.subject.Case, e); s.err != nil {
		return Trial{}, false
	}
	t := Trial{Figures: run.Figures(), Entry: e}
	if s.trials = append(s.trials, t); s.better(t, s.trials[s.best]) {
		s.best = len(s.trials) - 1
	}
	return t, true
}

// rank is 0 for a trial that keeps to the aim, and else grows with its heat.
func (s *search) rank(t Trial) int {
	if t.HotShare() <= Aim*s.MaxHot {
		return 0
	}
	return t.HotMinutes
}

func (s *search) better(t, than Trial) bool {
	if order := cmp.Compare(s.rank(t), s.rank(than)); order != 0 {
		return order < 0
	}
	return t.Cost < (1-leastGain)*than.Cost || t.Cost <= than.Cost && t.HotMinutes < than.HotMinutes
}

// met reports whether the chosen entry kept to the limit.
func (s *search) met() bool { return s.trials[s.best].HotShare() <= s.MaxHot }

// units returns the smallest size at which a demand is not hot, in the entry's units.
func (s *search) units(demand float64) float64 {
	return s.terms.Scale.Units(s.terms.Holding(100 * demand / s.terms.HotPercent))
}

// hourlyPeaks leaves out the hours that are all gap.
func hourlyPeaks(demand trace.Series) []float64 {
	var peaks []float64
	for hour := range slices.Chunk(demand, 60) {
		if slices.ContainsFunc(hour, trace.Known) {
			peaks = append(peaks, hour.Peak())
		}
	}
	return peaks
}
