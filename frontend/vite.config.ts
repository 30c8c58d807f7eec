import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  // `npm run dev` serves the page, and takes the API from a running `reflex up`.
  server: { proxy: { "/api": { target: "http://127.0.0.1:7411" } } },
  // The content security policy allows no `data:` URLs.
  build: { assetsInlineLimit: 0 },
});
