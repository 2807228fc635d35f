export { OfferArrival as default } from "../../slack/offer-arrival.tsx";
