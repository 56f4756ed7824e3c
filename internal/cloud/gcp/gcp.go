// Package gcp holds what every Google client here shares: where it connects, when it is made, and how long a call may take.
package gcp

import (
	"cmp"
	"os"
	"strings"

	"cloud.google.com/go/auth"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// Service is one of Google's, by the first word of its *_EMULATOR_HOST variable.
type Service string

// The services that are called.
const (
	Spanner         Service = "SPANNER"
	Bigtable        Service = "BIGTABLE"
	Firestore       Service = "FIRESTORE"
	Monitoring      Service = "MONITORING"
	PubSub          Service = "PUBSUB"
	Scheduler       Service = "SCHEDULER"
	ResourceManager Service = "RESOURCEMANAGER"
)

// Endpoints says how each service is reached. The zero value is Google's own, with the default credentials.
type Endpoints struct {
	// Emulators are plaintext gRPC addresses to use instead. Sandbox is one for all the other services.
	Emulators map[Service]string
	Sandbox   string
	// Credentials, if set, take the place of the default ones.
	Credentials *auth.Credentials
}

// EndpointsFromEnv reads the *_EMULATOR_HOST variables.
func EndpointsFromEnv() Endpoints {
	emulators := map[Service]string{}
	for _, variable := range os.Environ() {
		if service, address, ok := strings.Cut(variable, "_EMULATOR_HOST="); ok {
			emulators[Service(service)] = strings.TrimPrefix(address, "http://")
		}
	}
	// Google has no emulator of Monitoring, so where that is a stand-in, nothing is meant to be real.
	for _, service := range []Service{Scheduler, ResourceManager} {
		emulators[service] = cmp.Or(emulators[service], emulators[Monitoring])
	}
	return Endpoints{Emulators: emulators}
}

// Emulator returns the address that stands in for a service. It is empty if the service is Google's own.
func (e Endpoints) Emulator(service Service) string {
	return cmp.Or(e.Emulators[service], e.Sandbox)
}

// Options returns the options for a client of the service. An emulator is given no credentials.
func (e Endpoints) Options(service Service) []option.ClientOption {
	if e.Emulator(service) == "" {
		return []option.ClientOption{option.WithTelemetryDisabled(), option.WithAuthCredentials(e.Credentials)}
	}
	return []option.ClientOption{
		option.WithTelemetryDisabled(),
		option.WithEndpoint("passthrough:///" + e.Emulator(service)),
		option.WithoutAuthentication(),
		option.WithGRPCDialOption(grpc.WithTransportCredentials(insecure.NewCredentials())),
	}
}
