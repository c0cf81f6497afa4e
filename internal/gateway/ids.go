package gateway

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"

	"chatomata/automata"
	"chatomata/channels"
)

const (
	personLength = 24
	placeLength  = 16
	keyLength    = 25
	tagLength    = 8
)

// PersonID is the opaque name of the person at an address. A log entry that has
// it as its Person is erased by /forget.
func PersonID(channel string, address channels.Address) string {
	return digest(personLength, channel, address.Workspace, address.Person)
}

// ConversationID is the opaque name of the conversation at an address. It starts
// with the PersonID. A group that has moved keeps the name of its first address.
func ConversationID(channel string, address channels.Address) string {
	return PersonID(channel, address) + "-" + digest(placeLength, address.Chat, address.Thread)
}

func personOf(conversation string) string {
	person, _, _ := strings.Cut(conversation, "-")
	return person
}

// turnID starts with the time of the turn's event, so that the store's index of
// records grows at its end, at a cost that does not depend on its size.
func turnID(at time.Time, names ...string) string {
	millisecond := strings.ToUpper(strconv.FormatInt(max(at.UnixMilli(), 0), 36))
	return millisecond + digest(keyLength-len(millisecond), names...)
}

// partKey names one thing that a turn sends.
func partKey(turn, kind string, n int) string { return digest(keyLength, turn, kind, strconv.Itoa(n)) }

func seedOf(names ...string) uint64 {
	sum := hash(names)
	return binary.BigEndian.Uint64(sum[:])
}

// digest names a list of strings, in capital letters and digits.
func digest(length int, names ...string) string {
	sum := hash(names)
	return base32.StdEncoding.EncodeToString(sum[:20])[:length]
}

func hash(names []string) [sha256.Size]byte {
	joined := make([]byte, 0, 256)
	for _, name := range names {
		joined = append(binary.AppendUvarint(joined, uint64(len(name))), name...)
	}
	return sha256.Sum256(joined)
}

// ownerTag goes before every reference that a person is sent, so that in a
// group another's press is known for what it is without reading any state.
type ownerTag string

func tagOf(person string) ownerTag { return ownerTag(person[:min(tagLength, len(person))]) }

func (t ownerTag) add(ref string) string {
	if ref == "" {
		return ""
	}
	return string(t) + "-" + ref
}

// strip reports false for another person's reference. One with no tag is left
// for the bot to judge, in the sender's own conversation.
func (t ownerTag) strip(ref string) (bare string, own bool) {
	tag, bare, tagged := strings.Cut(ref, "-")
	if !tagged {
		return ref, true
	}
	return bare, tag == string(t)
}

func (t ownerTag) form(form *automata.Form) *automata.Form {
	if form == nil {
		return nil
	}
	tagged := *form
	tagged.ID = t.add(form.ID)
	return &tagged
}

func (t ownerTag) buttons(rows [][]automata.Button) [][]automata.Button {
	rows = slices.Clone(rows)
	for i := range rows {
		rows[i] = slices.Clone(rows[i])
		for j := range rows[i] {
			button := &rows[i][j]
			button.Ref, button.OpensForm = t.add(button.Ref), t.add(button.OpensForm)
		}
	}
	return rows
}
