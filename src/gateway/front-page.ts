/** What a browser sees at `/`. */
export const FRONT_PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Realmgate</title>
<body style="font: 1.1rem/1.6 system-ui; max-width: 36rem; margin: 4rem auto; padding: 0 1rem">
<h1>Realmgate</h1>
<p>This is a game's gateway. Clients reach it with Socket.IO, or over plain HTTP.</p>
<p><a href="lobby/servers">The server list</a></p>
`;
