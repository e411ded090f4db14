package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"slotkeeper/internal/testkit/harness"
)

// The load shares the machine with the server that it times. So its requests are
// made beforehand and written to bare sockets, which costs far less than an HTTP client.

// burstConnections is how many connections a burst comes over.
const burstConnections = 64

// delivery is a body and the source that it is for.
type delivery struct {
	source *harness.Source
	body   []byte
}

// sign turns deliveries into the bytes of their requests. Call it before the clock starts.
func sign(run *scope, deliveries []delivery) [][]byte {
	const headerRoom = 256
	requests := make([][]byte, len(deliveries))
	for i, d := range deliveries {
		request := bytes.NewBuffer(make([]byte, 0, headerRoom+len(d.body)))
		fmt.Fprintf(request, "POST /webhooks/%s HTTP/1.1\r\n", d.source.Name)
		fmt.Fprintf(request, "Host: localhost\r\nContent-Length: %d\r\n", len(d.body))
		check(d.source.Header(run, d.body, time.Now()).Write(request))
		request.WriteString("\r\n")
		request.Write(d.body)
		requests[i] = request.Bytes()
	}
	runtime.GC() // so that no collection runs beside the server while it is timed
	return requests
}

// send posts the requests over so many connections, each of which waits for its
// last answer. It returns the seconds that each answer took. All must be 2xx.
func send(address string, requests [][]byte, connections int) []float64 {
	return sendWhenDue(address, requests, connections, func(int) time.Time { return time.Now() })
}

// sendAtRate is send for so many requests a second, however fast they are answered.
// One that has to wait for a connection counts that wait, so that a stall shows in all the requests that it holds up.
func sendAtRate(address string, requests [][]byte, perSecond int) []float64 {
	first := time.Now()
	return sendWhenDue(address, requests, burstConnections, func(i int) time.Time {
		due := first.Add(time.Duration(i) * time.Second / time.Duration(perSecond))
		if time.Now().After(due) {
			return due
		}
		time.Sleep(time.Until(due))
		return time.Now() // oversleeping is not the server's fault
	})
}

// sendWhenDue calls waitUntilDue before each request, and times the answer from the moment that it returns.
func sendWhenDue(address string, requests [][]byte, connections int, waitUntilDue func(i int) time.Time) []float64 {
	took := make([]float64, len(requests))
	var taken atomic.Int64
	var senders errgroup.Group
	for range connections {
		senders.Go(func() error {
			conn, err := net.Dial("tcp", address)
			if err != nil {
				return fmt.Errorf("connect to the server: %w", err)
			}
			defer func() { _ = conn.Close() }()
			answers := bufio.NewReader(conn)
			for {
				i := int(taken.Add(1)) - 1
				if i >= len(requests) {
					return nil
				}
				began := waitUntilDue(i)
				if err := exchange(conn, answers, requests[i]); err != nil {
					return err
				}
				took[i] = time.Since(began).Seconds()
			}
		})
	}
	check(senders.Wait())
	return took
}

// sendOne posts one request on a new connection, and returns the seconds that its answer took.
func sendOne(address string, request []byte) float64 { return send(address, [][]byte{request}, 1)[0] }

func exchange(conn net.Conn, answers *bufio.Reader, request []byte) error {
	if _, err := conn.Write(request); err != nil {
		return fmt.Errorf("send a delivery: %w", err)
	}
	resp, err := http.ReadResponse(answers, nil)
	if err != nil {
		return fmt.Errorf("read the answer to a delivery: %w", err)
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("a delivery was answered %s", resp.Status)
	}
	if _, err := io.Copy(io.Discard, resp.Body); err != nil {
		return fmt.Errorf("read the body of an answer: %w", err)
	}
	return nil
}

// burst is how a server fared with many deliveries at once.
type burst struct {
	// total is the seconds until the last was in the ledger.
	total float64
	// answers are the seconds that each answer took.
	answers []float64
}

func (b burst) rate() float64 { return float64(len(b.answers)) / b.total }

// sendBurst sends the deliveries as fast as they are answered, and returns once all are applied.
func (p *product) sendBurst(deliveries []delivery) burst {
	requests := sign(p.scope, deliveries)
	var result burst
	result.total = seconds(func() {
		result.answers = send(p.Address, requests, burstConnections)
		p.waitUntilApplied()
	})
	return result
}
