// Sets a server up, books a time and reads the event, with no cast and no type of its own.
import assert from "node:assert/strict";
import createClient from "openapi-fetch";
import type { paths } from "./slotkeeper.js";

const { SERVER, TOKEN } = process.env;
assert(SERVER && TOKEN);
const api = createClient<paths>({ baseUrl: SERVER, headers: { Authorization: `Bearer ${TOKEN}` } });

const source = await api.POST("/api/v1/sources", { body: { name: "shop", provider: "calcom" } });
assert(source.data, source.error?.detail);
assert.equal(source.response.status, 201);
assert(source.data.secret);
assert(source.data.webhook_url.endsWith("/shop"));

const host = await api.POST("/api/v1/hosts", { body: { email: "lee@example.com", name: "Dr Lee" } });
assert(host.data, host.error?.detail);

const free = await api.GET("/api/v1/availability", {
  params: { query: { minutes: 30, from: "2130-03-06", to: "2130-03-07", host: [host.data.id] } },
});
const time = free.data?.data[0];
assert(time, free.error?.detail);

const visit = {
  host: time.host.id,
  starts_at: time.starts_at,
  ends_at: time.ends_at,
  invitee: { name: "Ann Ito" },
  metadata: { user_id: "42" },
};
const booked = await api.POST("/api/v1/bookings", { body: visit, params: { header: { "Idempotency-Key": "1" } } });
assert(booked.data, booked.error?.detail);

const taken = await api.POST("/api/v1/bookings", { body: { ...visit, invitee: { name: "Bob Roy" }, metadata: {} } });
assert.equal(taken.error?.status, 409);
assert.equal(taken.error.obstacles?.[0]?.booking, booked.data.id);

const listed = await api.GET("/api/v1/bookings", {
  params: { query: { status: ["active", "conflict"], no_show: false, metadata: { user_id: "42" } } },
});
assert.deepEqual(listed.data?.data.map((booking) => booking.id), [booked.data.id], listed.error?.detail);

const events = await api.GET("/api/v1/events", { params: { query: { after: 0 } } });
assert(events.data, events.error?.detail);
for (const event of events.data.data) {
  if (event.type === "booking.created") {
    assert.equal(event.data.id, booked.data.id);
    assert.equal(event.data.starts_at, time.starts_at);
    console.log(`${event.type} for user ${event.data.metadata.user_id}`);
  }
}
