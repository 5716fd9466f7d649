import { Component } from 'preact';
import type { ChannelView } from '../../src/directory/index.js';
import { counted } from '../inspector/dom.js';
import { actionsOf, setOnline, titleOf, type Action, type Target } from './actions.js';
import { may } from './credential.js';
import { closeDialog, openDialog } from './dialog.js';
import { countdown, whole } from './format.js';
import { describeOverrides, loadOf, type ChannelState, type HostState, type Status } from './status.js';

const BUTTONS_IN_A_ROW = 2;

function openMenu(title: string, actions: Action[]): void {
  const choose = (run: () => void) => () => {
    closeDialog();
    run();
  };
  const content = (
    <div class="stack menu">
      {actions.map(({ label, run }) => (
        <button key={label} onClick={choose(run)}>
          {label}
        </button>
      ))}
      <button class="quiet" onClick={closeDialog}>
        Close
      </button>
    </div>
  );
  openDialog({ title, content });
}

/** The cells that a host's row and a channel's have alike. */
function Cells({ target, status, members = [] }: { target: Target; status: Status; members?: ChannelView[] }) {
  const { word, tone, queued, drain, hasOwnDrain } = status;
  const title = titleOf(target);
  const actions = actionsOf(target, hasOwnDrain, members);
  return (
    <>
      <div class="status">
        <span class={`badge state ${tone}`}>{word}</span>
        {queued > 0 && <span class="badge warn">{whole(queued)} queued</span>}
        {drain && (
          <span class="drain drains">
            <progress aria-label={`Drain of ${title}`} max={drain.seconds} value={drain.seconds - drain.left} />
            {countdown(drain.left)} left
          </span>
        )}
      </div>
      <div class="load">
        <progress class={tone} aria-label={`Load of ${title}`} value={target.connections && loadOf(target)} />
        <span>
          {whole(target.connections)} <span class="faint">/ {whole(target.max_connections)}</span>
        </span>
      </div>
      <div class="controls">
        <button
          class="switch"
          role="switch"
          aria-checked={!target.is_offline}
          aria-label={`${title} online`}
          title={target.is_offline ? 'Offline' : 'Online'}
          disabled={!may('admin')}
          onClick={() => void setOnline(target, target.is_offline)}
        />
        {actions.slice(0, BUTTONS_IN_A_ROW).map(({ label, run }) => (
          <button class="action" aria-label={`${label} ${title}`} onClick={run}>
            {label}
          </button>
        ))}
        <button
          class="quiet more"
          hidden={actions.length === 0}
          aria-label={`Actions for ${title}`}
          onClick={() => openMenu(title, actions)}
        >
          •••
        </button>
      </div>
    </>
  );
}

const detailsOf = ({ id, ip, port, owner, listed, versions, rule }: ChannelView) =>
  [id, `${ip ?? ''}:${port}`, owner === null && 'external', !listed && 'unlisted', versions?.join(', '), rule]
    .filter(Boolean)
    .join(' · ');

/** Most of 500 rows are the same as two seconds ago, and comparing one costs far less than drawing it. */
class ChannelRow extends Component<{ state: ChannelState }> {
  override shouldComponentUpdate({ state }: { state: ChannelState }): boolean {
    return JSON.stringify(state) !== JSON.stringify(this.props.state);
  }

  render() {
    const { state } = this.props;
    const details = detailsOf(state.channel);
    const overrides = describeOverrides(state.channel, state.channel.overridden).join(' · ');
    return (
      <li class="row">
        <div class="name">
          <span>{state.channel.name}</span>
          <small class="faint" title={details}>
            {details}
          </small>
          {overrides && (
            <small class="warn" title={overrides}>
              {overrides}
            </small>
          )}
        </div>
        <Cells target={state.channel} status={state} />
      </li>
    );
  }
}

/** A folded host's channels, each as a small bar. */
const Strip = ({ channels }: { channels: ChannelState[] }) => (
  <div class="strip" aria-hidden="true">
    {channels.map(({ channel, word, tone }) => (
      <i
        key={channel.id}
        class={tone}
        style={{ '--load': `${Math.round(channel.connections && loadOf(channel) * 100)}%` }}
        title={`${channel.name}: ${word}, ${channel.connections} / ${channel.max_connections}`}
      />
    ))}
  </div>
);

export function HostCard({ state, isOpen, toggle }: { state: HostState; isOpen: boolean; toggle: () => void }) {
  const { host, channels } = state;
  const down = channels.filter(({ tone }) => tone === 'bad').length;
  return (
    <section class="host panel" aria-label={host.name}>
      <div class="row">
        <div class="name">
          <h2>
            <button class="fold" aria-expanded={isOpen} onClick={toggle}>
              {host.name}
            </button>
          </h2>
          <small class="faint">
            {counted(channels.length, 'channel')}
            {down > 0 && <b class="bad"> · {down} down</b>}
            {host.rule && ` · ${host.rule}`}
          </small>
        </div>
        <Cells target={host} status={state} members={state.members} />
      </div>
      {isOpen ? (
        <ul>
          {channels.map((one) => (
            <ChannelRow key={one.channel.id} state={one} />
          ))}
        </ul>
      ) : (
        <Strip channels={channels} />
      )}
    </section>
  );
}
