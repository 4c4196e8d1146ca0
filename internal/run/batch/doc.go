// Package batch lets the items of a loop share round trips, while each runs as if it were alone.
//
// Every item has a goroutine and a [Seat] in a [Line], and only one of them runs at a time. An item
// runs ahead of its turn until it has a [Question] for the target. Then the next one starts. When
// enough have asked, the questions are carried together in a round, which settles the leading items:
// as many as could not have told the difference. Those then end in order, each in its turn.
//
// Two things keep an item from noticing that the earlier ones have not ended:
//
//   - Whatever could see their work, or could itself be seen, calls [Seat.Await] first. That is
//     the loop's register, a lookup, a program's function, an event, and any other use of the connection.
//   - What an action has found out ahead of its turn holds for one round. If that does not settle
//     the item, the action's run is void: [Seat.Try] drops its outcome and runs it again.
//     The item's templates and conditions are never evaluated twice.
//
// Package action/remote has the only kind of question, and decides what can go together.
package batch
