package clock

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/wattflow/wattflow/datasets/internal/cell"
)

var orderWords = map[string]string{"dmy": "day first", "mdy": "month first", "ymd": "year first"}

// chooseOrder settles whether 01/02/2024 is in January or February: by the
// option, the header, the dates that exist, or days that follow one another.
func (r Reader) chooseOrder(c cell.Column, first int, lead stamp) (string, error) {
	if order := cmp.Or(r.Order, headerOrder(c.Header)); order != "" {
		return order, nil
	}
	orders := []string{"dmy", "mdy"}
	if lead.shortYear {
		orders = append(orders, "ymd")
	}
	dates, rows := map[[3]int]bool{}, 0
	for _, column := range append([]cell.Column{c}, r.Others...) {
		for i := range column.Len {
			st, _, ok := scanStamp(column.At(i))
			if !ok || st.order != "" || st.shortYear != lead.shortYear {
				continue
			}
			if rows++; dates[st.parts] {
				continue
			}
			dates[st.parts] = true
			fitting := slices.DeleteFunc(slices.Clone(orders), func(order string) bool { _, ok := st.wall(order); return !ok })
			if len(fitting) == 0 {
				return orders[0], nil // reading then names this cell
			}
			if orders = fitting; len(orders) == 1 {
				return orders[0], nil
			}
		}
	}
	order, reason := breakTie(orders, lead, dates, rows)
	if order == "" {
		return "", c.Errorf(first, "could be %s or %s; set date_order: %s or date_order: %s",
			orderWords[orders[0]], orderWords[orders[1]], orders[0], orders[1])
	}
	if reason != "" {
		r.Note("dates such as %s are read %s, since %s; date_order changes that", cell.Quote(c.At(first)), orderWords[order], reason)
	}
	return order, nil
}

func breakTie(orders []string, lead stamp, dates map[[3]int]bool, rows int) (order, reason string) {
	days := func(order string) []int64 {
		var days []int64
		for parts := range maps.Keys(dates) {
			wall, _ := stamp{parts: parts, shortYear: lead.shortYear}.wall(order)
			days = append(days, wall/Day)
		}
		slices.Sort(days)
		return days
	}
	unbroken := slices.DeleteFunc(slices.Clone(orders), func(order string) bool {
		d := days(order)
		return d[len(d)-1]-d[0] >= int64(len(d))
	})
	// A few rows a day prove nothing, and twelve days may be one of each month.
	if len(unbroken) == 1 && rows >= 8*len(dates) && len(dates) != 12 {
		return unbroken[0], "only then do the days follow one another"
	}
	if lead.separator != '-' {
		orders = slices.DeleteFunc(slices.Clone(orders), func(order string) bool { return order == "ymd" })
	}
	switch {
	case len(orders) == 1:
		return orders[0], "the year usually comes last"
	case lead.separator == '.' && orders[0] == "dmy":
		return "dmy", "they are written with dots"
	case len(orders) == 2 && len(dates) == 1 && slices.Equal(days(orders[0]), days(orders[1])):
		return orders[0], ""
	}
	return "", ""
}

func headerOrder(header string) string {
	key := cell.Key(header)
	for _, hint := range [][2]string{{"yymmdd", "ymd"}, {"ddmmyy", "dmy"}, {"ttmmjj", "dmy"}, {"mmddyy", "mdy"}} {
		if strings.Contains(key, hint[0]) {
			return hint[1]
		}
	}
	return ""
}
