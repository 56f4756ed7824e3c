// Package deployment reads the payloads of the Cloud Scheduler jobs that drive a deployed autoscaler.
package deployment

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	scheduler "cloud.google.com/go/scheduler/apiv1"
	"cloud.google.com/go/scheduler/apiv1/schedulerpb"
	"golang.org/x/sync/errgroup"
	"google.golang.org/genproto/googleapis/cloud/location"
	"google.golang.org/grpc/status"

	"github.com/spannerautoscaler/spanner-autoscaler/internal/cloud/gcp"
)

// Deployment says where the jobs are.
type Deployment struct {
	Project string
	// Region is empty for every region.
	Region string
}

var form = regexp.MustCompile(`^((?:[a-z0-9.-]+:)?[a-z0-9][a-z0-9-]*)(?:/([a-z][a-z0-9-]*))?$`)

// Parse reads PROJECT or PROJECT/REGION.
func Parse(text string) (Deployment, error) {
	parts := form.FindStringSubmatch(text)
	if parts == nil {
		return Deployment{}, fmt.Errorf("%q is not a deployment; write PROJECT or PROJECT/REGION, such as shop/us-central1", text)
	}
	return Deployment{Project: parts[1], Region: parts[2]}, nil
}

func (d Deployment) String() string {
	return strings.TrimSuffix(d.Project+"/"+d.Region, "/")
}

// Job is a Scheduler job that publishes a payload.
type Job struct {
	Project, Region, ID string
	Cron, TimeZone      string
	Topic               string
	Payload             []byte
	State               schedulerpb.Job_State
	// LastRun is zero if the job has never run.
	LastRun time.Time
	// LastError says why the last run failed, if it did.
	LastError error
}

// Name returns Google's full resource name.
func (j Job) Name() string {
	return "projects/" + j.Project + "/locations/" + j.Region + "/jobs/" + j.ID
}

// Label returns the short name that messages give the job, where they would name a file.
func (j Job) Label() string {
	return j.Region + "/" + j.ID
}

// Enabled reports whether the job runs on its schedule.
func (j Job) Enabled() bool {
	return j.State == schedulerpb.Job_ENABLED
}

// Jobs returns the autoscaler's jobs in the order of their names, paused ones included. It is an
// error if there are none, or if any region cannot be read, since a command would then miss resources.
func (d Deployment) Jobs(ctx context.Context, at gcp.Endpoints) ([]Job, error) {
	client := gcp.NewLazy(at, gcp.Scheduler, scheduler.NewCloudSchedulerClient)
	defer client.Close() //nolint:errcheck // Nothing was written.
	jobs, err := gcp.Call(ctx, client, d.list)
	switch {
	case err != nil:
		fix := "roles/cloudscheduler.viewer in project " + d.Project + ", and enable cloudscheduler.googleapis.com there"
		err = fmt.Errorf("listing the Cloud Scheduler jobs of %s: %w", d, err)
		if kind := gcp.KindOf(err); d.Region == "" && kind != gcp.Denied && kind != gcp.NotFound {
			return nil, fmt.Errorf("%w; name the region, as in %s/REGION, so that no other is asked", err, d)
		}
		return nil, gcp.Advise(err, fix)
	case len(jobs) == 0:
		return nil, errors.New("no Cloud Scheduler job in " + d.String() + " publishes an autoscaler payload; check the project and the region, or use --config")
	}
	slices.SortFunc(jobs, func(a, b Job) int { return strings.Compare(a.Name(), b.Name()) })
	return jobs, nil
}

func (d Deployment) list(ctx context.Context, client *scheduler.CloudSchedulerClient) ([]Job, error) {
	regions, err := d.regions(ctx, client)
	if err != nil {
		return nil, err
	}
	found := make([][]Job, len(regions))
	group, ctx := errgroup.WithContext(ctx)
	for i, region := range regions {
		group.Go(func() error {
			request := &schedulerpb.ListJobsRequest{Parent: "projects/" + d.Project + "/locations/" + region}
			for job, err := range client.ListJobs(ctx, request, gcp.RetryOnce).All() {
				if err != nil {
					return fmt.Errorf("region %s: %w", region, err)
				}
				if publishesPayload(job.GetPubsubTarget()) {
					found[i] = append(found[i], d.job(region, job))
				}
			}
			return nil
		})
	}
	err = group.Wait()
	return slices.Concat(found...), err
}

func (d Deployment) regions(ctx context.Context, client *scheduler.CloudSchedulerClient) (regions []string, _ error) {
	if d.Region != "" {
		return []string{d.Region}, nil
	}
	for found, err := range client.ListLocations(ctx, &location.ListLocationsRequest{Name: "projects/" + d.Project}, gcp.RetryOnce).All() {
		if err != nil {
			return nil, fmt.Errorf("finding the regions: %w", err)
		}
		regions = append(regions, found.GetLocationId())
	}
	return regions, nil
}

// publishesPayload goes by the topic as well as the data, so that a job whose payload is broken is not passed over.
func publishesPayload(target *schedulerpb.PubsubTarget) bool {
	topic, data := target.GetTopicName(), bytes.TrimLeft(target.GetData(), "\uFEFF \t\r\n")
	return strings.HasSuffix(topic, "poller-topic") || strings.HasSuffix(topic, "forwarder-topic") ||
		bytes.HasPrefix(data, []byte("[")) && bytes.Contains(data, []byte(`"instanceId"`))
}

func (d Deployment) job(region string, from *schedulerpb.Job) Job {
	job := Job{
		Project: d.Project, Region: region, ID: path.Base(from.GetName()),
		Cron: from.GetSchedule(), TimeZone: from.GetTimeZone(), State: from.GetState(),
		Topic: from.GetPubsubTarget().GetTopicName(), Payload: from.GetPubsubTarget().GetData(),
	}
	if attempt := from.GetLastAttemptTime(); attempt != nil {
		job.LastRun, job.LastError = attempt.AsTime(), status.ErrorProto(from.GetStatus())
	}
	return job
}
