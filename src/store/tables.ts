/** Hosts and channels, in ConnectServer's shape. Other programs read and write it too. */
export const SERVERS_TABLE = 'servers';
/** Facts about the whole service, such as the schema's version. */
export const META_TABLE = 'realmgate_meta';
/** The row in it with the admin token on which the processes of a shared store have agreed. */
export const ADMIN_TOKEN_ID = 'admin_token';
export const PROCESSES_TABLE = 'realmgate_processes';
export const PLAYERS_TABLE = 'realmgate_players';
/** Plugins' keys and values. */
export const VALUES_TABLE = 'realmgate_values';
/** Which process runs each singleton. */
export const LEASES_TABLE = 'realmgate_leases';
/** The scores of every ranking. */
export const SCORES_TABLE = 'realmgate_scores';
/** The parties and open invitations, for the process that takes them over. */
export const PARTIES_TABLE = 'realmgate_parties';
/** Records, such as guilds. */
export const RECORDS_TABLE = 'realmgate_records';
/** Accounts, and the links from identities to guests. */
export const ACCOUNTS_TABLE = 'realmgate_accounts';
/** The latest audit lines. */
export const AUDIT_TABLE = 'realmgate_audit';
/** What is kept beside players: the indexes of their names and owners, large players' edits, and transactions' keys. */
export const PLAYER_META_TABLE = 'realmgate_player_meta';
