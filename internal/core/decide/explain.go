package decide

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"
)

// These are the phrases for what asks for a size, what limits it, and what a resize waits for, where they need no number.
var (
	driverPhrases = map[Reason]string{
		DeferredDirect: "an earlier DIRECT scale-out has yet to be made",
		RecentDirect:   "a DIRECT job asked for that much within the scale-in cooldown",
		BySchedule:     "schedule {quoted} sets the minimum",
		ByHold:         "hold {quoted} sets the minimum",
		DatabaseFloor:  "its databases need that much",
	}
	limitPhrases = map[Reason]string{
		StandInLimit:       "on total CPU alone the size at most doubles in a day",
		RecentDirect:       "a DIRECT job asked for this much within the scale-in cooldown",
		StaleData:          "{name} has no sample since the last resize",
		ScaleInLimit:       "scaleInLimit allows no less",
		ScaleInWindow:      "the peak of {name} within scaleInWindowMinutes allows no less",
		DatabaseFloor:      "its databases allow no less",
		DatabasesUncounted: "its databases were not counted, and may allow no less",
		SizeChanged:        "it was resized after it was measured, so nothing shrinks",
		EntryRefused:       "another entry for it was refused, so nothing shrinks",
		RecentScaleOut:     "the last scale-out has yet to show in {name}",
		BySchedule:         "schedule {quoted} forbids scale-in",
		ByHold:             "hold {quoted} forbids scale-in",
		WithinCooldown:     "any more waits for the cooldown",
	}
	delayPhrases = map[Reason]string{
		InProgress:         "another resize is under way",
		WithinCooldown:     "the cooldown lasts until {until}",
		BackingOff:         "the last try failed and the next is due at {until}",
		DailyWriteQuota:    "the project's daily write quota allows no scale-in until {until}",
		PaidHour:           "this hour is already paid for, so a scale-in waits until {until}",
		StaleMessage:       fmt.Sprintf("its metrics were read more than %.0f minutes ago", scaleInMaxAge.Minutes()),
		Frozen:             "hold {quoted} freezes it until {until}",
		DryRun:             "this is a dry run",
		SizeChanged:        "it was resized after it was measured",
		AdminQuota:         "the project's admin quota is spent for now",
		Refused:            "the service refused",
		CallFailed:         "a call failed",
		ManagedAutoscaling: "Google's managed autoscaling is on",
		FreeInstance:       "a free instance cannot be resized",
		NotReady:           "it is not ready",
	}
)

// fill completes a phrase. It makes one pass, so a name that looks like a placeholder stays as it is.
func (d *Decision) fill(phrase, name string) string {
	if !strings.Contains(phrase, "{") {
		return phrase
	}
	return strings.NewReplacer("{name}", name, "{quoted}", strconv.Quote(name), "{until}", d.Until.UTC().Format(time.RFC3339)).Replace(phrase)
}

// Explain returns the decision as one plain sentence.
func (d *Decision) Explain() string {
	change := fmt.Sprintf("from %s to %s", d.Scale.Number(d.Current), d.Scale.Format(d.Wanted))
	switch {
	case d.Reason == ScaleOut:
		return fmt.Sprintf("Scaling out %s: %s.", change, d.Why())
	case d.Reason == ScaleIn:
		return fmt.Sprintf("Scaling in %s: %s.", change, d.Why())
	case d.Resizes():
		return fmt.Sprintf("Moving the managed minimum %s: %s.", change, d.Why())
	case d.Steered && d.Wanted != d.Current:
		return fmt.Sprintf("Not moving the managed minimum %s, as %s: %s.", change, d.delay(), d.Why())
	case d.Steered:
		return fmt.Sprintf("Keeping the managed minimum at %s: %s.", d.Scale.Format(d.Current), d.Why())
	case d.Wanted != d.Current:
		return fmt.Sprintf("Not going %s, as %s: %s.", change, d.delay(), d.Why())
	default:
		return fmt.Sprintf("Staying at %s: %s.", d.Scale.Format(d.Current), d.Why())
	}
}

// Why says what led to the wanted size.
func (d *Decision) Why() string {
	if d.FellBack() {
		return d.cause() + " (no forecast, so PREDICTIVE fell back to LINEAR)"
	}
	return d.cause()
}

func (d *Decision) cause() string {
	switch {
	case d.Driver.Code == "":
		return d.delay()
	case d.Limit.Code == AboveMax || d.Wanted == d.Current && (d.Limit.Code == NoData || d.Limit.Code == StaleData):
		return d.limit()
	case d.Limit.Code == "" || d.Limit == d.Driver:
		return d.driver()
	case d.Current > d.Max && d.Limit.Code != MaxSize && d.Method != Direct && !d.Steered:
		return fmt.Sprintf("it is above the maximum of %s, but %s", d.Scale.Format(d.Max), d.limit())
	default:
		return d.driver() + ", but " + d.limit()
	}
}

func (d *Decision) driver() string {
	switch d.Driver.Code {
	case ByMetric:
		s := d.suggestion(d.Driver.Name)
		if s.Kind == Primary && d.Overloaded {
			return s.describe() + " and overloaded"
		}
		if smaller := d.Scale.Below(d.Current); d.Wanted == d.Current && d.Limit.Code == "" && d.Current > d.Min &&
			s.Kind.FollowsSize() && s.Value < s.Low && s.Value*float64(d.Current) > s.Threshold*float64(smaller) {
			return fmt.Sprintf("%s, but at %s it would be above it", s.describe(), d.Scale.Format(smaller))
		}
		return s.describe()
	case ByForecast:
		s := d.suggestion(d.Driver.Name)
		return fmt.Sprintf("%s is %s, and the forecast needs %s to keep it under %s (%s)",
			s.Name, s.Format(s.Value), d.Scale.Format(d.Needed), s.Format(s.High), d.expectation())
	case ByDirect:
		return "DIRECT asks for " + d.Scale.Format(d.Max)
	case MinSize:
		if d.Steered {
			return "minSize is " + d.Scale.Format(d.Min)
		}
		return "the minimum is " + d.Scale.Format(d.Min)
	default:
		return d.fill(driverPhrases[d.Driver.Code], d.Driver.Name)
	}
}

// expectation describes the peak that the decision sized for, given that it has a forecast.
func (d *Decision) expectation() string {
	f, _ := d.forecastSummary()
	return fmt.Sprintf("a peak around %s UTC that fills %v %s, in a range of %v to %v, going by the present load and %s",
		f.At.Format("15:04"), f.Expected, d.Scale.Unit, f.Low, f.High, f.Basis)
}

// Outlook describes the forecast in full. It is empty without one.
func (d *Decision) Outlook() string {
	f, _ := d.forecastSummary()
	if f == nil {
		return ""
	}
	return fmt.Sprintf("The forecast is %s, when it filled about %v.", d.expectation(), f.Usual)
}

func (d *Decision) limit() string {
	name := d.Limit.Name
	switch d.Limit.Code {
	case MaxSize:
		if d.Needed > d.Max {
			return fmt.Sprintf("the maximum is %s, where the load needs %s", d.Scale.Format(d.Max), d.Scale.Format(d.Needed))
		}
		return "the maximum is " + d.Scale.Format(d.Max)
	case AboveMax:
		return fmt.Sprintf("it is above the default maximum of %s, so it neither shrinks nor grows; set maxSize", d.Scale.Format(d.Max))
	case ManagedLimit:
		return d.managedLimit()
	case Quota:
		return fmt.Sprintf("the quota holds it: the service had no quota or capacity for %s", d.Scale.Format(d.refused))
	case SizeRefused:
		return "the service refused " + d.Scale.Format(d.refused)
	case NoData:
		if name == "" {
			return "there are no metrics, so nothing shrinks"
		}
		if s := d.suggestion(name); s.Measured && s.Note != NoData {
			return name + " has late or missing samples, so nothing shrinks"
		}
		return name + " has no data, so nothing shrinks"
	case LoadFloor:
		s := d.suggestion(name)
		return fmt.Sprintf("any less would put %s above %s", name, s.Format(s.High))
	case Hotspot:
		return d.suggestion(name).describe() + ", which blocks scale-in"
	default:
		return d.fill(cmp.Or(limitPhrases[d.Limit.Code], string(d.Limit.Code)), name)
	}
}

func (d *Decision) managedLimit() string {
	const subject = "the minimum of Google's autoscaler may not be "
	switch most := d.Scale.Format(d.Managed.Max); d.Limit.Name {
	case managedMaximum:
		return subject + "above its maximum of " + most
	case managedTenth:
		return subject + "below a tenth of its maximum of " + most
	default:
		return subject + "below 1 node"
	}
}

func (d *Decision) delay() string {
	if d.Comparison > 0 {
		return fmt.Sprintf("%s; for comparison, %s would choose %s", delayPhrases[d.Reason], d.Method, d.Scale.Format(d.Comparison))
	}
	return d.fill(delayPhrases[d.Reason], d.Limit.Name)
}

func (d *Decision) suggestion(metric string) Suggestion {
	s, _ := lo.Find(d.Suggestions, func(s Suggestion) bool { return s.Name == metric })
	return s
}

func (s Suggestion) describe() string {
	value := s.Format(s.Value)
	if s.StandIn {
		value = "at most " + value
	}
	switch {
	case s.StandIn && s.Value > s.High:
		return fmt.Sprintf("%s has no data, and total CPU is %s", s.Name, s.Format(s.Value))
	case s.Kind == Stored:
		return fmt.Sprintf("%s is %s, at a target of %s a node", s.Name, value, s.Format(s.Threshold))
	case s.Value > s.High:
		return fmt.Sprintf("%s is %s, above its target of %s", s.Name, value, s.Format(s.Threshold))
	case s.Value < s.Low:
		return fmt.Sprintf("%s is %s, below its target of %s", s.Name, value, s.Format(s.Threshold))
	default:
		return fmt.Sprintf("%s is %s, near its target of %s", s.Name, value, s.Format(s.Threshold))
	}
}

// Format returns a value of this metric with its unit.
func (s Suggestion) Format(value float64) string {
	number := strconv.FormatFloat(math.Round(value*10)/10, 'f', -1, 64)
	switch s.Kind {
	case Signal:
		return strconv.FormatFloat(math.Round(value*1000)/1000, 'f', -1, 64)
	case Stored:
		return number + " GiB"
	default:
		return number + "%"
	}
}
