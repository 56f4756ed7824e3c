// Package telemetry is how the autoscaler reports on itself: structured logs and OpenTelemetry counters.
package telemetry

import (
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/core/resource"
)

// NewLogger returns a logger that writes one JSON object a line, in Cloud Logging's form.
// The level is a value of LOG_LEVEL; anything else means info.
func NewLogger(w io.Writer, level string) *slog.Logger {
	levels := map[string]slog.Level{
		"trace": slog.LevelDebug, "debug": slog.LevelDebug,
		"warn": slog.LevelWarn, "warning": slog.LevelWarn,
		"error": slog.LevelError, "fatal": slog.LevelError + 1, "silent": slog.LevelError + 1,
	}
	return slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{Level: levels[strings.ToLower(level)], ReplaceAttr: cloudLogging}))
}

func cloudLogging(_ []string, a slog.Attr) slog.Attr {
	switch a.Key {
	case slog.MessageKey:
		a.Key = "message"
	case slog.LevelKey:
		a.Key = "severity"
		if a.Value.Any() == slog.LevelWarn {
			a.Value = slog.StringValue("WARNING")
		}
	}
	return a
}

// Subject returns the fields that tie a log record to its resource, as far as that is known.
func Subject(id resource.ID) []slog.Attr {
	attrs := []slog.Attr{slog.String("projectId", id.Project), slog.String("instanceId", id.Instance), slog.String("clusterId", id.Cluster)}
	return slices.DeleteFunc(attrs, func(a slog.Attr) bool { return a.Value.String() == "" })
}
