package main

import (
	"fmt"
	"time"
)

// Without a terminal, progress is printed as lines. These delays suppress them for a short command and limit their
// rate for a long one. A message is printed only once.
const (
	firstProgressDelay = 5 * time.Second
	progressInterval   = 10 * time.Second
)

// progressLog is the state of the progress lines. printer.mu guards it.
type progressLog struct {
	message        string
	printedMessage string
	startTime      time.Time
	timer          *time.Timer // nil while there is no message
}

// logProgress sets the message of the next progress line. An empty message stops the lines. The caller holds p.mu.
func (p *printer) logProgress(message string) {
	log := &p.progressLog
	log.message = message
	switch {
	case message == "" && log.timer != nil:
		log.timer.Stop()
		log.timer = nil
	case message != "" && log.timer == nil:
		log.startTime = time.Now()
		log.timer = time.AfterFunc(firstProgressDelay, p.printProgressLine)
	}
}

func (p *printer) printProgressLine() {
	p.mu.Lock()
	defer p.mu.Unlock()
	log := &p.progressLog
	if log.timer == nil {
		return
	}
	if log.message != log.printedMessage {
		log.printedMessage = log.message
		fmt.Fprintf(p.stderr, "%s (%s)\n", log.message, time.Since(log.startTime).Round(time.Second))
	}
	log.timer.Reset(progressInterval)
}
