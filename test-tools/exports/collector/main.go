// The OpenTelemetry Collector's own OTLP receiver, on loopback, in front of a pipeline that prints what it gets.
// It says "ready" on standard error, prints a line of JSON for each request that it accepts, and ends with its input.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/config/configtls"
	"go.opentelemetry.io/collector/consumer/xconsumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pprofile"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/xreceiver"
	metrics "go.opentelemetry.io/otel/metric/noop"
	traces "go.opentelemetry.io/otel/trace/noop"
	"go.uber.org/zap"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
)

type host struct{}

func (host) GetExtensions() map[component.ID]component.Component { return nil }

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// The receiver turns these into HTTP's statuses.
var failures = map[string]error{
	"unavailable": status.Error(codes.Unavailable, "the queue is full"),
	"invalid":     status.Error(codes.InvalidArgument, "no such tenant"),
	"throttled": must(status.New(codes.ResourceExhausted, "too fast").
		WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(time.Second)})).Err(),
}

func pipeline(answers []string) xconsumer.ConsumeProfilesFunc {
	var turn sync.Mutex
	return func(_ context.Context, profiles pprofile.Profiles) (failure error) {
		turn.Lock()
		defer turn.Unlock()
		if len(answers) > 0 {
			failure, answers = failures[answers[0]], answers[1:]
		}
		if failure == nil {
			fmt.Printf("%s\n", must((&pprofile.JSONMarshaler{}).MarshalProfiles(profiles)))
		}
		return failure
	}
}

func main() {
	port := flag.Int("port", 0, "the port on 127.0.0.1")
	answers := flag.String("answers", "", "what the first requests get: ok, unavailable, invalid or throttled, with commas")
	cert := flag.String("cert", "", "the certificate, for TLS")
	key := flag.String("key", "", "its key")
	clients := flag.String("clients", "", "the authority that clients' certificates must be from")
	flag.Parse()

	ctx, factory := context.Background(), otlpreceiver.NewFactory().(xreceiver.Factory)
	config := factory.CreateDefaultConfig().(*otlpreceiver.Config)
	server := &config.Protocols.HTTP.GetOrInsertDefault().ServerConfig
	server.NetAddr.Endpoint = fmt.Sprintf("127.0.0.1:%d", *port)
	if *cert != "" {
		files := configtls.Config{CertFile: *cert, KeyFile: *key}
		server.TLS = configoptional.Some(configtls.ServerConfig{Config: files, ClientCAFile: *clients})
	}
	settings := receiver.Settings{ID: component.NewID(factory.Type()), TelemetrySettings: component.TelemetrySettings{
		Logger:         zap.NewNop(),
		TracerProvider: traces.NewTracerProvider(),
		MeterProvider:  metrics.NewMeterProvider(),
		Resource:       pcommon.NewResource(),
	}}
	next := must(xconsumer.NewProfiles(pipeline(strings.Split(*answers, ","))))
	if err := must(factory.CreateProfiles(ctx, settings, config, next)).Start(ctx, host{}); err != nil {
		log.Fatal(err)
	}
	fmt.Fprintln(os.Stderr, "ready")
	must(io.Copy(io.Discard, os.Stdin))
}
