// Package sheet writes bookings, or a report, as a CSV file that spreadsheets open correctly
// and in which no cell is a formula.
package sheet

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"iter"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/currency"

	"slotkeeper/booking"
)

// header names the columns. Its lines match those at the end of row.
var header = []string{
	"Starts", "Ends", "Time zone",
	"Status", "Title",
	"Name", "E-mail", "Phone", "Other guests",
	"Hosts", "Host e-mails",
	"Location", "Join link",
	"No-show", "Cancellation", "Cancellation reason",
	"Amount", "Currency", "Paid",
	"Answers",
	"Source", "Booking id",
	"Start offset", "End offset",
	"Service", "Rooms", "Booked at",
	"Canceled by", "Reschedule requested", "Payment id",
}

// byteOrderMark starts the file. Without it, Excel reads UTF-8 as a legacy code page.
const byteOrderMark = "\ufeff"

// startFile returns a writer that holds the start of a file, and has sent nothing to w yet.
func startFile(w io.Writer) (*csv.Writer, error) {
	// The CSV writer takes this buffer as its own, so flushing the one flushes the other.
	buffer := bufio.NewWriterSize(w, 32<<10)
	if _, err := buffer.WriteString(byteOrderMark); err != nil {
		return nil, fmt.Errorf("write the byte order mark: %w", err)
	}
	out := csv.NewWriter(buffer)
	out.UseCRLF = true
	return out, nil
}

// Write streams a row for each booking, with times in zone. If bookings
// starts with an error, nothing is written, so the caller can still show it.
func Write(w io.Writer, zone *time.Location, bookings iter.Seq2[booking.Booking, error]) error {
	out, err := startFile(w)
	if err != nil {
		return err
	}
	if err := out.Write(header); err != nil {
		return fmt.Errorf("write the header: %w", err)
	}
	for b, err := range bookings {
		if err != nil {
			return fmt.Errorf("read the next booking: %w", err)
		}
		cells := row(&b, zone)
		for i, cell := range cells {
			cells[i] = escapeFormulas(cell)
		}
		if err := out.Write(cells); err != nil {
			return fmt.Errorf("write a row: %w", err)
		}
	}
	out.Flush()
	if err := out.Error(); err != nil {
		return fmt.Errorf("write the last rows: %w", err)
	}
	return nil
}

func row(b *booking.Booking, zone *time.Location) []string {
	var hostNames, hostEmails []string
	for _, host := range b.Hosts {
		hostNames = append(hostNames, host.Name)
		hostEmails = append(hostEmails, host.Email)
	}
	var answers []string
	for _, answer := range b.Answers {
		answers = append(answers, answer.Question+": "+answer.Answer)
	}
	var amount, currencyCode, paid string
	if b.Payment != nil {
		amount = Amount(*b.Payment)
		currencyCode = strings.ToUpper(b.Payment.Currency)
		paid = yesNo(b.Payment.Paid)
	}
	return []string{
		localTime(b.StartsAt, zone), localTime(b.EndsAt, zone), zone.String(),
		string(b.Status), b.Title,
		b.Invitee.Name, b.Invitee.Email, phoneAsText(b.Invitee.Phone), strings.Join(b.Guests, ", "),
		strings.Join(hostNames, ", "), strings.Join(hostEmails, ", "),
		b.Location, b.JoinURL,
		yesNo(b.NoShow), string(booking.Or(b.CancelKind)), b.CancelReason,
		amount, currencyCode, paid,
		strings.Join(answers, "\n"),
		b.Source, b.ID.String(),
		utcOffset(b.StartsAt, zone), utcOffset(b.EndsAt, zone),
		b.Service, strings.Join(b.Rooms, ", "), localTime(b.BookedAt, zone),
		string(booking.Or(b.CanceledBy)), yesNo(b.RescheduleRequested), booking.Or(b.Payment).ID,
	}
}

func localTime(t *time.Time, zone *time.Location) string {
	if t == nil {
		return ""
	}
	return t.In(zone).Format("2006-01-02 15:04")
}

// utcOffset tells apart the two times that read the same when the clocks go back.
// It has a column of its own, because a spreadsheet does not take a time with an offset for a time.
func utcOffset(t *time.Time, zone *time.Location) string {
	if t == nil {
		return ""
	}
	return "UTC" + t.In(zone).Format("-07:00")
}

// Amount is a payment in its currency's main unit, such as 50.00. An unknown currency gets two decimals.
func Amount(payment booking.Payment) string {
	decimals := 2
	if unit, err := currency.ParseISO(payment.Currency); err == nil {
		decimals, _ = currency.Standard.Rounding(unit)
	}
	mainUnits := float64(payment.Amount) / math.Pow10(decimals)
	return strconv.FormatFloat(mainUnits, 'f', decimals, 64)
}

func yesNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

// formulaSigns are the characters that can start a formula, with their full-width forms.
const formulaSigns = "-=+@－＝＋＠"

// formulaStart finds a formula's first character wherever a cell could begin.
// Where the list separator is a semicolon or a tab, Excel splits there and at
// line ends, and ignores the quotes around our cell.
var formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([\p{Z}"]*[` + formulaSigns + `])`)

// escapeFormulas puts an apostrophe before whatever could be read as a formula.
func escapeFormulas(cell string) string {
	// Most cells have no such sign, and this check is much quicker than the expression.
	if !strings.ContainsAny(cell, formulaSigns) {
		return cell
	}
	return formulaStart.ReplaceAllString(cell, "$1'$2")
}

// phoneAsText keeps a phone number from being read as a number, which would lose its leading zero.
func phoneAsText(phone string) string {
	onlyDigits := phone != "" && strings.Trim(phone, "0123456789") == ""
	if onlyDigits {
		return "'" + phone
	}
	return phone
}
