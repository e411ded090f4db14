package relay

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"time"
)

// The types of message from a client that matter here, from PostgreSQL's protocol.
const (
	simpleQuery = 'Q'
	parse       = 'P'
	execute     = 'E'
	syncPoint   = 'S'
)

// maxInFlight is how many messages may be on their way on one connection.
const maxInFlight = 1024

// packet is a message on its way to the database.
type packet struct {
	data    []byte
	arrives time.Time
}

// serve relays one connection, until either side closes it. All of the delay is on the way to the database.
func (r *Relay) serve(ctx context.Context, client net.Conn, network, address string) {
	defer func() { _ = client.Close() }()
	database, err := net.Dial(network, address)
	if err != nil {
		return
	}
	stopWatching := context.AfterFunc(ctx, func() { _ = database.Close() })
	defer stopWatching()

	inFlight := make(chan packet, maxInFlight)
	go func() {
		defer close(inFlight)
		r.readMessages(bufio.NewReader(client), inFlight)
	}()
	go func() {
		defer func() { _ = database.Close() }()
		for next := range inFlight {
			time.Sleep(time.Until(next.arrives))
			_, _ = database.Write(next.data) // A broken connection also ends the copy below.
		}
	}()
	_, _ = io.Copy(client, database)
}

// readMessages notes what a client sends and passes it on, until the connection ends.
func (r *Relay) readMessages(client io.Reader, inFlight chan<- packet) {
	send := func(message []byte) {
		inFlight <- packet{data: message, arrives: time.Now().Add(time.Duration(r.delay.Load()))}
	}
	startup, err := readMessage(client, 4) // The first message has no type.
	if err != nil {
		return
	}
	send(startup)

	const headerSize = 5
	var parsed string
	var trip RoundTrip
	for {
		message, err := readMessage(client, headerSize)
		if err != nil {
			return
		}
		body := message[headerSize:]
		switch message[0] {
		case simpleQuery:
			r.note(RoundTrip{firstString(body)})
		case parse:
			name := firstString(body)
			parsed = firstString(body[len(name)+1:])
		case execute:
			trip = append(trip, parsed)
		case syncPoint:
			r.note(trip)
			trip = nil
		}
		send(message)
	}
}

// readMessage reads a header and its body. The header ends in a length of four bytes, which counts itself.
func readMessage(from io.Reader, headerSize int) ([]byte, error) {
	header := make([]byte, headerSize)
	if _, err := io.ReadFull(from, header); err != nil {
		return nil, err
	}
	length := binary.BigEndian.Uint32(header[headerSize-4:])
	message := bytes.NewBuffer(header)
	_, err := io.CopyN(message, from, int64(length)-4)
	return message.Bytes(), err
}

func firstString(body []byte) string {
	text, _, _ := bytes.Cut(body, []byte{0})
	return string(text)
}
