/** What came of one way to send. Only after a `refusal`, when nothing was sent, is another tried. */
export type Attempt = "sent" | { note: string } | { refusal: string };
