// The C# client under Mono, in a game loop that sleeps a millisecond between polls. The rates count all of its threads.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { catalogOf, defineCall, defineEntity, definePacket, generateCsharp, t } from 'realmgate/packets';
import { channelsOf, startRealmgate, using } from '../load/processes.js';
import { realmgate, WITH_GAME } from '../load/servers.js';
import { plugins } from './zone.js';

const RUNTIME = join(import.meta.dirname, '../../clients/csharp/Runtime');
const fields = { id: t.u32, x: t.f32, y: t.f32 };
const place = t.quantized(0.25);
const declarations = [
  ...['Move', 'Moved'].map((name, i) => definePacket({ name, tag: 2, subject: i + 1, fields })),
  defineCall({ name: 'Step', tag: 2, subject: 1, request: fields, reply: fields }),
  defineEntity({ name: 'Walker', type: 1, fields: { x: place, y: place, hp: t.u16, name: t.string } }),
];

const PROGRAM = `using System; using System.Diagnostics; using System.Threading; using System.Threading.Tasks;
using Packets; using Realmgate;
class Bench {
  static double Cpu => Process.GetCurrentProcess().TotalProcessorTime.TotalSeconds;
  static void Time(string job, int rounds, double each, Action round) {
    for (int i = 0; i < rounds / 10; i++) round();
    double cpu = Cpu, bytes = GC.GetAllocatedBytesForCurrentThread();
    var clock = Stopwatch.StartNew();
    for (int i = 0; i < rounds; i++) round();
    bytes = GC.GetAllocatedBytesForCurrentThread() - bytes;
    Console.WriteLine(string.Join("|", job, (long)(rounds * each / (Cpu - cpu)), (long)(rounds * each / clock.Elapsed.TotalSeconds), (long)(bytes / rounds / each)));
  }
  static RealmgateClient Join(string url) {
    var client = new RealmgateClient(url, new ClientOptions { Version = "1.0.0" });
    client.Closed += ending => { throw new Exception(ending.Message); };
    var seat = client.Join("c0");
    for (; !seat.IsCompleted; client.Poll()) Thread.Sleep(1);
    seat.Wait();
    return client;
  }
  static void Main(string[] words) {
    if (words.Length == 1) Exchanges(Join(words[0]));
    else Ticks(Join(words[0]), int.Parse(words[1]));
  }
  // Every walker moves in every tick. Like a game, this polls 60 times a second.
  static void Ticks(RealmgateClient client, int walkers) {
    long changes = 0, due = 0;
    client.Entities.On(Walker.Entity, change: walker => changes++);
    Time("Apply a tick of " + walkers + " entities", 20, 100, () => {
      for (due += 100 * walkers; changes < due; client.Poll()) Thread.Sleep(16);
    });
  }
  static void Exchanges(RealmgateClient client) {
    var move = new Move { Id = 70000, X = 1, Y = 2 };
    byte[] frame = move.Encode();
    Time("Encode", 10000000, 1, () => move.Encode());
    Time("Decode", 10000000, 1, () => Move.Packet.Decode(frame));
    int due = 0;
    client.On(Moved.Packet, moved => due--);
    foreach (int batch in new[] { 1, 100 }) Time("Exchange, " + batch + " at a time", 3000, batch, () => {
      for (; due < batch; due++) client.Send(move);
      for (; due > 0; client.Poll()) Thread.Sleep(1);
    });
    var step = new Step { Id = 70000, X = 1, Y = 2 };
    foreach (var calls in new[] { new Task[1], new Task[100] }) Time("Call, " + calls.Length + " at a time", 3000, calls.Length, () => {
      for (int i = 0; i < calls.Length; i++) calls[i] = client.Call(step);
      for (; !calls[calls.Length - 1].IsCompleted; client.Poll()) Thread.Sleep(1);
      foreach (Task call in calls) call.Wait();
    });
  }
}`;

export async function csharp() {
  if (spawnSync('mcs', ['--version']).error) return [{ job: 'The C# client was skipped: it needs mono and mcs' }];
  const cwd = mkdtempSync(join(tmpdir(), 'realmgate-bench-'));
  const run = (program, ...words) => execFileSync(program, words, { cwd, encoding: 'utf8', timeout: 120_000 });
  try {
    writeFileSync(join(cwd, 'Bench.cs'), PROGRAM);
    writeFileSync(join(cwd, 'Packets.cs'), generateCsharp(catalogOf(declarations)));
    run('mcs', '-optimize', '-out:Bench.exe', 'Bench.cs', 'Packets.cs', `-recurse:${RUNTIME}/*.cs`);
    const play = (server, ...words) =>
      using(server, ({ port }) => run('mono', 'Bench.exe', `http://127.0.0.1:${port}`, ...words));
    let output = await play(realmgate({ ...WITH_GAME, limits: { frames_per_second: 1e7, bytes_per_second: 1e9 } })(1));
    for (const walkers of [100, 2000]) {
      process.env.ZONE = JSON.stringify({ players: 1, monstersEach: walkers - 1, allSee: true });
      output += await play(startRealmgate({ channels: channelsOf(1), plugins, tick_rate: 500 }), walkers);
    }
    return Array.from(output.matchAll(/^(.*)\|(\d+)\|(\d+)\|(\d+)$/gm), ([, job, perCpuSecond, perSecond, bytes]) => ({
      job: `C#: ${job}`,
      'per CPU-second': +perCpuSecond,
      'a second': +perSecond,
      "bytes allocated on the game's thread": +bytes,
    }));
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
