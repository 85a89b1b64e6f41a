# An order is complete when it has items and all of them have shipped.
time: ts
types:
  order: {where: kind == 'order', key: [id], delete: closed}
  item:  {where: kind == 'item', key: [order, sku], delete: cancelled}
rules:
  - name: order-complete
    when:
      - {match: order, as: o}
      - {exists: item, where: order == o.id}
      - {not: item, where: order == o.id && status != 'shipped'}
    then:
      - emit: {order: o.id}
tests:
  - name: fires when the last item ships, and not for an empty order
    input:
      - {kind: order, ts: 0, id: 1}
      - {kind: order, ts: 0, id: 2}
      - {kind: item, ts: 1, order: 1, sku: tea}
      - {kind: item, ts: 2, order: 1, sku: jam, status: packed}
      - {kind: item, ts: 3, order: 1, sku: jam, status: shipped}
      - {kind: item, ts: 4, order: 1, sku: tea, status: shipped}
    expect:
      - {time: 4, data: {order: 1}}
  - name: cancelling the last open item completes it too
    input:
      - {kind: order, ts: 0, id: 1}
      - {kind: item, ts: 1, order: 1, sku: tea, status: packed}
      - {kind: item, ts: 2, order: 1, sku: jam, status: shipped}
      - {kind: item, ts: 3, order: 1, sku: tea, cancelled: true}
    expect:
      - {time: 3, data: {order: 1}}
