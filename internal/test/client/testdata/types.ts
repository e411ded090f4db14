// Compiles only while the generated types are exact. It is never run.
import type { components, operations, webhooks } from "./slotkeeper.js";

type Schemas = components["schemas"];
type Booking = Schemas["Booking"];
type Outgoing<Type> = Extract<Schemas["OutgoingEvent"], { type: Type }>;
type Query<Id extends keyof operations> = Required<NonNullable<operations[Id]["parameters"]["query"]>>;
type Created = NonNullable<webhooks["booking.created"]["post"]>;

type Same<A, B> = 0 extends 1 & A ? false : [A, B] extends [B, A] ? true : false;
type Holds<Claim extends true> = Claim;

export type Claims = [
  Holds<Same<Booking["status"], "pending" | "active" | "conflict" | "canceled">>,
  Holds<Same<Booking["cancel_kind"], "canceled" | "rescheduled" | "rejected" | "released" | null>>,
  Holds<Same<Booking["canceled_by"], "invitee" | "host" | null>>,
  Holds<Same<Booking["reschedule_requested"], boolean>>,
  Holds<Same<Booking["appointment_id"], string>>,
  Holds<Same<Schemas["Payment"]["id"], string>>,
  Holds<Same<Booking["location_kind"], "address" | "phone" | "online" | "other" | "">>,
  Holds<Same<Booking["starts_at"], string | null>>,
  Holds<Same<Booking["metadata"], Record<string, string>>>,
  Holds<Same<Booking["payment"], Schemas["Payment"] | null>>,
  Holds<Same<Schemas["Host"]["identities"], Schemas["HostIdentity"][]>>,
  Holds<Same<Schemas["Problem"]["obstacles"], Schemas["Obstacle"][] | undefined>>,

  Holds<Same<Outgoing<"booking.canceled">["data"], Booking>>,
  Holds<Same<Outgoing<"booking.ended">["data"], Booking>>,
  Holds<Same<Outgoing<"booking.upcoming">["before"], string>>,
  Holds<Same<Outgoing<"alert.raised">["data"], Schemas["Alert"]>>,
  Holds<Same<Outgoing<"destination.test">["data"], { destination: string }>>,
  Holds<Same<Schemas["OutgoingEvent"]["type"], keyof webhooks>>,
  Holds<Same<Extract<Schemas["Event"], { type: "destination.test" }>, never>>,
  Holds<Same<Created["requestBody"]["content"]["application/json"], Outgoing<"booking.created">>>,
  Holds<Same<keyof Created["parameters"]["header"], "webhook-id" | "webhook-timestamp" | "webhook-signature">>,

  Holds<Same<Query<"list-bookings">["status"], Booking["status"][]>>,
  Holds<Same<Query<"list-bookings">["no_show"], boolean>>,
  Holds<Same<Query<"list-events">["after"], Schemas["Event"]["seq"]>>,
  Holds<Same<Query<"list-deliveries">["outcome"], Schemas["Delivery"]["outcome"]>>,
  Holds<Same<Query<"preview-deed">["deed"], "cancel" | "confirm" | "decline" | "no-show">>,
  Holds<Same<Query<"get-summary">["by"], "host" | "service" | "source" | "week">>,
];
