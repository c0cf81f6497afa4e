package speech

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"chatomata/render"
	"chatomata/widgets"
)

const (
	programTimeout = 5 * time.Minute
	// maxSound is the most bytes that engines may give for one task: more than
	// audio.MaxDuration of 16-bit sound at 48 kHz.
	maxSound = 128 << 20
)

var (
	errNoEngine = errors.New("no speech engine: set OPENAI_API_KEY or CHATOMATA_SPEECH_URL, or install espeak-ng")
	errTooMuch  = fmt.Errorf("the speech takes more than %d MB", maxSound>>20)
)

// speakLocally reads with piper what it has a model for, and the rest with espeak-ng.
func (w *Widget) speakLocally(ctx context.Context, r request) (render.File, error) {
	asked, err := Language(r.language)
	if err != nil {
		return render.File{}, err
	}
	if asked == "" && count(r.text, unicode.Hiragana) > count(r.text, unicode.Han)/2 {
		asked = "ja" // so that a sentence all in kanji is not taken for Chinese
	}
	models, err := readPiperModels(w.config.PiperModels)
	if err != nil {
		return render.File{}, widgets.Withhold(ctx, err, engineFailed)
	}
	if err := w.running.Acquire(ctx, 1); err != nil {
		return render.File{}, err
	}
	defer w.running.Release(1)
	all := passages(r.text, func(sentence string) string { return languageOf(sentence, asked) })
	return speakEach(all, func(p passage) ([]byte, error) {
		if chosen, ok := choosePiper(models, r.voice, p.language); ok {
			return chosen.speak(ctx, w.config.Piper, p.text, r.speed)
		}
		sound, err := w.espeak.speak(ctx, p, r.voice, r.speed)
		if errors.Is(err, errNoEngine) && len(models) > 0 {
			err = fmt.Errorf("no piper model speaks %q: add one, or install espeak-ng", p.language)
			return nil, widgets.Withhold(ctx, err, fmt.Sprintf("the operator has set up no voice that speaks %q", p.language))
		} else if errors.Is(err, errNoEngine) {
			return nil, widgets.Withhold(ctx, err, "the operator has set up no speech engine")
		}
		return sound, err
	})
}

// run gives a program its text on standard input, and returns what it prints.
func run(ctx context.Context, program, text string, arguments ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, programTimeout)
	defer cancel()
	out, complaint := capped{room: maxSound}, capped{room: 1 << 20}
	command := exec.CommandContext(ctx, program, arguments...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(literal(text)+"\n"), &out, &complaint
	command.WaitDelay = 10 * time.Second
	switch err := command.Run(); {
	case err == nil:
		return out.data, nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s: %w", filepath.Base(program), ctx.Err())
	case out.room < 0:
		return nil, errTooMuch
	default:
		lines := bytes.TrimSpace(complaint.data)
		failure := &programError{filepath.Base(program), err, lines[bytes.LastIndexByte(lines, '\n')+1:]}
		return nil, widgets.Withhold(ctx, failure, engineFailed)
	}
}

const engineFailed = "the operator's speech engine failed"

type programError struct {
	name     string
	cause    error
	lastLine []byte
}

func (e *programError) Error() string { return fmt.Sprintf("%s %.300s", e.Discreet(), e.lastLine) }
func (e *programError) Unwrap() error { return e.cause }

// Discreet leaves out the program's own words, which may quote the text.
func (e *programError) Discreet() string { return fmt.Sprintf("%s failed: %v", e.name, e.cause) }

// literal keeps text from being read as commands. Both engines take what is in
// [[ ]] as phonemes, and espeak-ng obeys control characters.
func literal(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '[' || r == ']' || unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, text)
}

// capped is a buffer that fails when full, which stops the program that writes to it.
type capped struct {
	data []byte
	room int
}

func (c *capped) Write(p []byte) (int, error) {
	if c.room -= len(p); c.room < 0 {
		return 0, errTooMuch
	}
	c.data = append(c.data, p...)
	return len(p), nil
}
