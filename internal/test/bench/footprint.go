package main

import (
	"fmt"
	"net/http"
	"time"
)

// settleTime lets the work that follows a start or a request finish, and the server hand back its memory.
const settleTime = 3 * time.Second

// measureFootprint starts the program as a newcomer does, with a private PostgreSQL of its own.
func measureFootprint(l *lab) {
	var firstStart, laterStart, idleMemory, usedMemory []float64
	var commandAlone, commandBeside, version []float64
	for range l.runs {
		run := l.scope.child()
		instance := l.newInstance(run, "")
		start := func() { instance.Start() }
		command := func() { instance.Run("source", "list") }

		firstStart = append(firstStart, seconds(start))
		instance.Stop()
		commandAlone = append(commandAlone, seconds(command))
		laterStart = append(laterStart, seconds(start))
		commandBeside = append(commandBeside, seconds(command))
		version = append(version, seconds(func() { instance.Run("version") }))
		time.Sleep(settleTime)
		idleMemory = append(idleMemory, megabytes(instance.Process.Memory()))
		instance.WaitForStatus("/api/v1/status", http.StatusUnauthorized)
		instance.WaitForStatus("/login", http.StatusOK)
		time.Sleep(settleTime)
		usedMemory = append(usedMemory, megabytes(instance.Process.Memory()))
		run.close()
	}
	l.report(row{
		work:   "Server memory, idle",
		value:  median(idleMemory),
		unit:   " MB",
		target: atMost(40, 25),
		from:   fmt.Sprintf("resident; %.0f MB once the API and a page have been used", median(usedMemory)),
	})
	l.report(row{
		work:   "Start to ready, first time",
		value:  median(firstStart),
		unit:   " s",
		target: atMost(3, 1.5),
		from:   "with creating the database",
	})
	l.report(row{
		work:   "Start to ready, later",
		value:  median(laterStart),
		unit:   " s",
		target: atMost(0.5, 0.25),
		from:   "with starting PostgreSQL",
	})
	l.report(row{
		work:  "A command beside a running server",
		value: 1000 * median(commandBeside),
		unit:  " ms",
		from:  "with no server, and `version`: " + inMilliseconds(commandAlone, version),
	})
}
