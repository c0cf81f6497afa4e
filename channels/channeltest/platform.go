// Package channeltest holds what the tests of every adapter share.
package channeltest

import (
	"time"

	"chatomata/automata"
)

// Platform is a fake chat platform, driven as people use the real one. It fails
// its test when the adapter sends what the real platform would refuse.
type Platform interface {
	// Private is a person's own chat with the bot. Group is their seat in the one
	// shared room, where Say addresses the bot as that platform's people do.
	Private(person string) Seat
	Group(person string) Seat
	// Redeliver offers the latest event again, as the platform's retry would.
	Redeliver()
	// RateLimit refuses the next sends and edits for this long, with a 429.
	RateLimit(wait time.Duration)
	// Secrets lists the tokens that must never be printed.
	Secrets() []string
}

// Seat is one person's view of one chat.
type Seat interface {
	Say(text string)
	// Command sends a chat command, named without its slash, the platform's way.
	Command(line string)
	// Chatter writes in a group without addressing the bot.
	Chatter(text string)
	// SayAsBot writes as another bot would.
	SayAsBot(text string)
	// Attach sends files with a caption, as one action.
	Attach(caption string, files ...File)
	// Press presses the button with this label on a message.
	Press(message Message, label string)
	// Fill opens the form that a message offers and submits it, by field label.
	// It returns false on a platform that asks field by field.
	Fill(message Message, values map[string]string) bool
	// Messages lists what the bot has sent to this chat, as it reads now.
	Messages() []Message
	// Notices lists what only this person was shown.
	Notices() []string
}

// Modal submits an open form, by field label. It is nil if the bot opened none.
type Modal func(values map[string]string)

// Fill is Seat.Fill on a platform that has modals.
func (submit Modal) Fill(values map[string]string) bool {
	if submit != nil {
		submit(values)
	}
	return true
}

// Message is a message from the bot, as a person sees it.
type Message struct {
	ID string
	// Text is what is visible once the platform has applied the markup.
	Text    string
	Buttons []string
	// Links are the addresses that its link buttons open.
	Links []string
	Files []File
	// Pings says that the message notified somebody by a mention.
	Pings bool
	Edits int
}

// File is an attachment in either direction.
type File struct {
	Kind       automata.MediaKind
	Name, MIME string
	Data       []byte
}
